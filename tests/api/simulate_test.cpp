#include "tests/api/support.h"

namespace lutra::test {
namespace {

constexpr std::string_view kCountDown = R"(.input u8 n
.output u8 turns
        mov  r2, 2
outer:  ld   r0, n
        .bound 3
inner:  add  r1, r1, 1
        sub  r0, r0, 1
        bnz  r0, inner
        sub  r2, r2, 1
        bnz  r2, outer
        st   turns, r1
)";

Values each_of(const std::string& name, const std::vector<double>& numbers) {
  return Values().add_records(numbers.size(),
                              [=](uint64_t record) { return Record{{name, std::vector{numbers[record]}}}; });
}

TEST_CASE("a bound counts returns in a row, and starts again on any other arrival") {
  const Program program = Program::assemble(kCountDown);
  CHECK(simulated(program, each_of("n", {1, 4, 5, 2})) ==
        "{\"turns\": 2}\n{\"turns\": 8}\n{\"fault\": 6}\n{\"turns\": 4}\n");
  CHECK(simulated(program, each_of("n", {5, 1}), Format::Csv) == "turns\n\"\"\n2\n");
  CHECK(simulated(program, each_of("n", {5})).empty());
  const auto loops = machine().simulate(program, each_of("n", {3, 1}), [](const Outcome&) {});
  REQUIRE(loops.size() == 1);
  CHECK(loops[0].line == 6);
  CHECK(loops[0].bound == 3);
  CHECK(loops[0].highest == 2);
}

/// The warnings of a program that has loaded a, b and c into w0, w1 and w2, and stores w0. It runs twice.
std::string wrap_warnings(const std::string& body,
                          std::initializer_list<std::string_view> values = {"a=50", "b=60", "c=70"}) {
  std::string warnings;
  const Program program =
      Program::assemble(".input q8.8 a, b, c\n.input u8 n\n.output q8.8 out\nld w0, a\nld w1, b\nld w2, c\n" +
                            body + "\nst out, w0",
                        "q.lasm");
  Values both = values_of(values);
  both.add_records(2, [](uint64_t) { return Record{{"n", "200"}}; });
  Machine({.warn = [&](std::string_view message) {
    warnings += message.substr(0, message.find(": warning: fixed-point"));
  }}).simulate(program, both, [](const Outcome&) {});
  return warnings;
}

TEST_CASE("fixed-point arithmetic that wraps is warned of once, at the line where it began") {
  const std::string sum = "add w0, w0, w1\nadd w0, w0, w2\n";
  CHECK(wrap_warnings(sum + "sdiv w0, w0, 3") == "q.lasm:8:1");
  CHECK(wrap_warnings(sum + "qmul w0, w0, q(1.0 / 3)") == "q.lasm:8:1");
  CHECK(wrap_warnings(sum) == "q.lasm:8:1");
  CHECK(wrap_warnings(sum + ".var u16 t\nst t, w0\nld w3, t\nmov w0, 0\nbslt w3, 0, 1f\n1:") == "q.lasm:8:1");
  CHECK(wrap_warnings("qmul w0, w0, w1") == "q.lasm:7:1");
  CHECK(wrap_warnings("ld r0, n\nzext w0, r0\nshl w0, w0, 8") == "q.lasm:9:1");
  CHECK(wrap_warnings("neg w0, w0", {"a=-128", "b=0", "c=0"}) == "q.lasm:7:1");
}

TEST_CASE("a wrap that does no harm, or is meant, raises no warning") {
  const std::string sum = "add w0, w0, w1\nadd w0, w0, w2\n";
  for (const std::string& body : {
           sum + "sub w0, w0, w1",
           sum + "div w0, w0, 3",
           sum + "and w0, w0, 0xff",
           sum + "csel w0, r0, w0, w1",
           sum + ".output u16 checksum\nst checksum, w0\nmov w0, 0",
           std::string("saddsat w0, w0, w1\nsaddsat w0, w0, w2"),
           std::string(".reg i32 x, y\nsext x, w1\nsext y, w2\nadd x, x, y\nsdiv x, x, 2\ntrunc w0, x"),
           std::string("ld r0, n\nzext w0, r0\nmul w0, w0, 25173\nadd w0, w0, 13849\nsar w0, w0, 7"),
           std::string("mov w3, 30000\nadd w3, w3, w3\nblt w3, 5, 1f\n1:"),
       }) {
    CHECK_MESSAGE(wrap_warnings(body) == "", body);
  }
}

TEST_CASE("print writes what printf would") {
  const Program program =
      Program::assemble(R"(.const char format[] = "%d|%-5u|%02hhx|%lld|%*.*s|%c|%8.3f|%%|%s|%d\n", 0
.const char text[] = "hello", 0
.const u64 arguments[] = 0xffffffff, 7, 0x10a, 1 << 63, 4, 2, address(text), 'x', 0x3ff8000000000000, 0
        print address(format), address(arguments))");
  std::string printed;
  simulated(program, {}, Format::Json, {.print = [&](std::string_view text) { printed += text; }});
  CHECK(printed == "-1|7    |0a|-9223372036854775808|  he|x|   1.500|%|(null)|(invalid)\n");
}

TEST_CASE("a fault says what was wrong with an address") {
  const auto fault_of = [](const std::string& body) {
    std::string message;
    machine().simulate(Program::assemble(".var u8 v[4]\n.const u8 k = 1\n.reg u64 p\n" + body), {},
                       [&](const Outcome& outcome) { message = outcome.fault.value_or(Fault{}).message; });
    return message;
  };
  check_has(fault_of("load r0, p"), "at line 4, a load went through a null pointer");
  check_has(fault_of("store w0, address(v), 3"), "a store at byte 3 went outside v, which has 4 bytes");
  check_has(fault_of("store r0, address(k)"), "k, which is read-only");
  check_has(fault_of("alloc p, 1\nfree p\nload r0, p"), "dangling");
  check_has(fault_of("assert p, \"no good\""), "at line 4, no good");
}

TEST_CASE("an index out of range does not wrap, and is warned of once") {
  const Program program = Program::assemble(R"(.state u8 v[2], i
.output u8 got
        ld   r0, i
        ld   r1, v[r0 + 1]
        st   v[r0 - 1], 9
        st   got, r1
)");
  std::vector<std::string> warnings;
  std::string text;
  Machine({.warn = [&](std::string_view message) {
    warnings.emplace_back(message);
  }}).simulate(program, each_of("i", {255, 0, 255, 2}).set("v", {5, 6}), [&](const Outcome& outcome) {
    text += to_string(outcome, Format::Csv);
  });
  CHECK(text == "v[0],v[1],i,got\n5,6,255,0\n5,6,0,6\n5,6,255,0\n5,9,2,0\n");
  REQUIRE(warnings.size() == 2);
  check_has(warnings[0], "index 256 is out of range for v[2]");
}

TEST_CASE("calls, tables and bit arrays run by their meaning") {
  const Program program = Program::assemble(R"(.input u8 a
.output u8 bits[8], back
.output u16 y
.func u16 f(u8 p, u8 q) = 100 * p + q
        ld   r0, a
        call split
        st   bits[0], 2
        rc   r1, bits
        st   back, r1
        lut  w0, f, r0, 3
        st   y, w0
        ret
split:  dc   bits, r0
        ret
)");
  CHECK(simulated(program, values_of({"a=7"}), Format::Text) ==
        "bits = 2, 1, 1, 0, 0, 0, 0, 0\nback = 6\ny = 703\n");
}

TEST_CASE("a simulation refuses what a run would, even off the path that it takes") {
  const Program program = Program::assemble(".input u8 a\nld r0, a\nagain: bnz r0, again", "loop.lasm");
  check_has(message_of<ProgramError>([&] { simulated(program, values_of({"a=0"})); }), "loop.lasm:3");
  const auto limited = [] {
    Machine({.max_steps = 5}).simulate(Program::assemble(kCountDown), values_of({"n=1"}), [](const Outcome&) {
    });
  };
  check_has(message_of<ProgramError>(limited), "--max-steps");
}

TEST_CASE("a trace shows each instruction and what it did") {
  std::string trace;
  simulated(Program::assemble(kCountDown), values_of({"n=1"}), Format::Text,
            {.trace = [&](std::string_view line) { trace += line; }});
  check_has(trace, "r1 = 2");
  check_has(trace, "taken");
  check_has(trace, "turns = 2");
}

TEST_CASE("an object file gives back the same program") {
  const Scratch scratch;
  const Program program =
      Program::assemble(std::string(kCountDown) + ".func u8 f(u8 x) = x / 3\n.alias i = r1\nlut i, f, i");
  program.save(scratch.path("a.lobj"));
  const Program loaded = Program::load(scratch.path("a.lobj"));
  CHECK(loaded.listing() == program.listing());
  loaded.save(scratch.path("b.lobj"));
  CHECK(scratch.read("a.lobj") == scratch.read("b.lobj"));
  CHECK_THROWS_AS(Program::load(scratch.path("a.lobj"), {.defines = {"N=1"}}), ProgramError);
  check_has(message_of<FileError>([&] { Program::load(scratch.write("c.lobj", "")); }), "empty");
}

}  // namespace
}  // namespace lutra::test
