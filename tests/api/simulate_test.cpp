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
