#include "tests/api/support.h"

namespace lutra::test {
namespace {

constexpr std::string_view kSum = R"(.input u8 v[3]
.output u8 total
.alias i = r0
next:   ld   r1, v[i]
        call gather
        add  i, i, 1
        blt  i, 3, next
        st   total, r2
        halt
gather: add  r2, r2, r1
        ret
)";

/// Carries out commands, and gives what the last one showed or complained of.
class Console {
 public:
  explicit Console(std::string_view source = kSum, const Values& values = values_of({"v=10,200,3"}))
      : debugger_(Program::assemble(source, "sum.lasm"), values, out_, {.max_steps = 1000}) {}

  std::string operator()(std::string_view line) {
    out_.str("");
    try {
      return debugger_.execute(line) ? out_.str() : "(quit)";
    } catch (const Error& error) {
      return error.what();
    }
  }

 private:
  std::ostringstream out_;
  Debugger debugger_;
};

TEST_CASE("stepping goes into, over and out of calls") {
  Console type;
  CHECK(type("s") == "5\t        call gather\n");
  check_has(type(""), "10\tgather:");
  CHECK(type("bt") == "#0  gather at sum.lasm:10\n#1  <start> at sum.lasm:5\n");
  check_has(type("fin"), "6\t");
  check_has(type("n 3"), "5\t");
  check_has(type("next"), "6\t");
  check_has(type("n"), "7\t");
  check_has(type("until"), "8\t");
  check_has(type("finish"), "not meaningful");
  check_has(type("c"), "total = 213\n");
  check_has(type("step"), "not being run");
  CHECK(type("q") == "(quit)");
}

TEST_CASE("breakpoints stop where and when they are told to") {
  Console type;
  CHECK(type("b gather if i == 1") == "Breakpoint 1 at sum.lasm:10\n");
  CHECK(type("tbreak sum.lasm:1") == "Temporary breakpoint 2 at sum.lasm:4\n");
  check_has(type("run"), "Temporary breakpoint 2");
  check_has(type("continue"), "Breakpoint 1, gather at sum.lasm:10");
  CHECK(type("p r1") == "r1 = 200 (secret)\n");
  check_has(type("i b"), "if i == 1");
  type("condition 1");
  type("ignore 1 2");
  type("r");
  CHECK(type("p $i") == "$i = 2 (public)\n");
  type("disable");
  check_has(type("run"), "ended");
  type("delete 1");
  CHECK(type("d 1") == "No breakpoint number 1.");
  check_has(type("break 99"), "No instruction");
  check_has(type("break nowhere"), "not defined");
}

TEST_CASE("watchpoints and displays follow values") {
  Console type;
  CHECK(type("watch r2") == "Watchpoint 1: r2\n");
  CHECK(type("display/x r2") == "1: r2 = 0x0 (public)\n");
  CHECK(type("c") ==
        "Watchpoint 1: r2\nOld value = 0\nNew value = 10\n11\t        ret\n1: r2 = 0xa (secret)\n");
  check_has(type(""), "New value = 210");
  CHECK(type("info secrets") ==
        "r1  0xc8    200 (secret)\nr2  0xd2    210 (secret)\nv = 10, 200, 3 (secret)\n");
}

TEST_CASE("print takes expressions and formats") {
  Console type;
  CHECK(type("p/d v[i + 1]") == "v[i + 1] = -56 (secret)\n");
  CHECK(type("print /t v[1]@2") == "v[1]@2 = 11001000, 11 (secret)\n");
  CHECK(type("p -(1 + 2 * 3) / 2 < 0 && !total") == "-(1 + 2 * 3) / 2 < 0 && !total = 1 (public)\n");
  CHECK(type("p/f 0x180") == "0x180 = 1.5 (public)\n");
  check_has(type("p v[3]"), "out of range");
  check_has(type("p 1 / 0"), "zero");
  check_has(type("p 1 +"), "incomplete");
  check_has(type("p r32"), "No register");
  check_has(type("de 1"), "No breakpoint");
  check_has(type("con"), "Ambiguous");
  check_has(type("frobnicate"), "Undefined command");
  CHECK(type("list 2,3") == "2\t.output u8 total\n3\t.alias i = r0\n");
  check_has(type(""), "11\t");
}

TEST_CASE("wide registers and every type are printed exactly") {
  Console type(R"(.input u64 big
.input i16 o[2].price
.input char word[4]
.input u8 m[2][2]
.scale o.price, 0.01
.labels m, "no", "yes"
.reg q16.16 rate
.reg u64 x
        mov rate, q(-1.5, 16)
        ld  x, big
        st  big, x)",
               values_of({"big=18446744073709551615", "o.price=19.99,-0.5", "word=ab", "m=0,0,1,7"}));
  type("s 2");
  CHECK(type("p x - 1") == "x - 1 = 18446744073709551614 (secret)\n");
  CHECK(type("p/d x") == "x = -1 (secret)\n");
  CHECK(type("p rate") == "rate = -1.5 (public)\n");
  CHECK(type("p max(rate * 2, ~7)") == "max(rate * 2, ~7) = -3 (public)\n");
  CHECK(type("p o[0].price") == "o[0].price = 19.99 (secret)\n");
  CHECK(type("p o.price[0] > 19.98 ? 'y' : 0") == "o.price[0] > 19.98 ? 'y' : 0 = 121 (secret)\n");
  CHECK(type("p word") == "word = \"ab\" (secret)\n");
  CHECK(type("p m") == "m = no, no, yes, 7 (secret)\n");
  CHECK(type("p m[1][0] == yes") == "m[1][0] == yes = 1 (secret)\n");
  check_has(type("info registers"), "rate 0xfffe8000 -1.5 (public)\n");
  check_has(type("p m + 1"), "needs an index");
  check_has(type("p x + 1"), "Overflow");
}

TEST_CASE("a compiled program is stepped by its lines, and shows its variables") {
  Console type(R"(.file 0, "f.c", "struct s { int a; unsigned b : 3; } g;\n",
    "int twice(int x) {\n", "  return 2 * x; }\n",
    "int f(int k) {\n", "  g.a = twice(k);\n", "  struct s *p = &g;\n", "  return p->a; }\n"
.debug type 0, "int", i32
.debug type 1, "s", struct, 8, "a", 0, 0, 0, "b", 0, 33, 3
.debug type 2, "s *", pointer, 1
.debug scope 0, "f"
.debug scope 1, "twice", 0, 0, 5
.debug variable 0, "g", 1
.debug variable 1, "k", 0, 0
.debug variable 2, "p", 2, 0
.debug variable 3, "x", 0, 1
.input i32 k
.var u32 g[2] = 0, 0b1100
.reg u32 t
.debug address 0, address(g)
        ld t, k
.debug value 1, t
.loc 0, 5, 9, 5, 0
        nop
.debug value 3, t
.loc 0, 3, 3, 3, 1
        nop
        add t, t, t
.loc 0, 5, 7, 5, 0
        st g[0], t
.debug value 2, address(g)
.loc 0, 7, 3, 7, 0
        load t, address(g))",
               values_of({"k=-4"}));
  CHECK(type("p p") == "p = <optimised out>\n");
  CHECK(type("s") == "3\t  return 2 * x; }\n");
  CHECK(type("bt") == "#0  twice at f.c:3\n#1  f at f.c:5\n");
  CHECK(type("info locals") == "x = -4 (secret)\n");
  type("up");
  check_has(type("p x"), "No register");
  type("down");
  check_has(type("finish"), "5\t");
  CHECK(type("p k") == "k = -4 (secret)\n");
  check_has(type("n"), "7\t");
  CHECK(type("p *p") == "*p = {a = -8 (secret), b = -2 (public)}\n");
  CHECK(type("p p->b + 1") == "p->b + 1 = -1 (public)\n");
  check_has(type("p &g.a"), "<g> (public)");
  check_has(type("p p[1].a"), "Cannot access memory");
  type("start");
  check_has(type("n"), "7\t");
  type("break twice");
  check_has(type("run"), "Breakpoint 1, twice at f.c:3");
}

TEST_CASE("a program that faults, or that a run would refuse, can be debugged") {
  Console faulting("mov r0, 0\nassert r0", {});
  check_has(faulting("c"), "sum.lasm:2");
  Console endless("again: add r0, r0, 1\njmp again", {});
  check_has(endless("c"), "limit of 1000");
  CHECK(endless("p r0") == "r0 = 244\n");
}

}  // namespace
}  // namespace lutra::test
