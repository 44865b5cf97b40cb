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

TEST_CASE("a program that faults, or that a run would refuse, can be debugged") {
  Console faulting("mov r0, 0\nassert r0", {});
  check_has(faulting("c"), "sum.lasm:2");
  Console endless("again: add r0, r0, 1\njmp again", {});
  check_has(endless("c"), "limit of 1000");
  CHECK(endless("p r0") == "r0 = 244\n");
}

}  // namespace
}  // namespace lutra::test
