// Bytecode, run by the interpreter in the clear, against the source that it was made from.
#include "sealed/translate.h"

#include <fmt/core.h>

#include <algorithm>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "lutra/error.h"
#include "sealed/interpreter.h"
#include "sealed/simulator.h"
#include "tests/files/support.h"
#include "tests/vm/support/harness.h"
#include "tests/vm/support/random_program.h"
#include "vm/interpreter.h"

namespace lutra::sealed {
namespace {

using isa::Storage;
using vm::testing::Trial;

/// A trial's inputs, by variable.
vm::Memory inputs_of(const Trial& trial) {
  vm::Memory inputs = trial.job.publics;
  const vm::Memory secrets = trial.read(trial.job.sources[0], trial.input_bytes()).outputs;
  for (size_t index = 0; index < secrets.size(); ++index)
    inputs[trial.job.sources[0].placements[index].variable] = secrets[index];
  return inputs;
}

/// Returns the most cycles taken.
uint32_t check_agrees(const std::string& source, int rounds, SizeClass least = SizeClass::Tiny) {
  INFO(source);
  Trial trial(source);
  const Bytecode bytecode = translate(trial.object, least);
  const Simulator simulator(bytecode);
  uint32_t cycles = 0;
  for (int round = 0; round < rounds; ++round, trial.draw_inputs()) {
    const Simulator::Run run = simulator.run(shared_part(trial.object, inputs_of(trial)));
    REQUIRE(run.fault != kUnfinished);
    vm::testing::Outcome outcome = {.fault = run.fault.value_or(0)};
    for (size_t index = 0; !run.fault && index < run.variables.size(); ++index) {
      const Storage storage = bytecode.interface[index].storage;
      if (isa::is_output(storage)) outcome.outputs.push_back(run.variables[index]);
    }
    REQUIRE(outcome == trial.interpret());
    cycles = std::max(cycles, run.cycles);
  }
  return cycles;
}

Bytecode bytecode_of(const std::string& source) {
  return translate(assembler::assemble(source, "large.lasm"));
}

std::string refusal_of(const std::string& source) {
  return test::message_of<ProgramError>([&] { bytecode_of(source); });
}

/// A program that loads r1, r2, w1 and w2, runs `body`, and stores r0, r1, w0 and w1: 12 cycles more.
std::string around(const std::string& body) {
  return ".input u8 a, b\n.input u16 c, d\n.output u8 e, f\n.output u16 g, h\n"
         "ld r1, a\nld r2, b\nld w1, c\nld w2, d\n" +
         body + "\nst e, r0\nst f, r1\nst g, w0\nst h, w1\n";
}
constexpr uint32_t kCyclesAround = 12;

}  // namespace

TEST_CASE("every instruction seals, with any operand a constant and with its result in an operand") {
  std::mt19937 random(1);
  for (const isa::Signature& signature : isa::all_signatures(16)) {
    const auto name = [](unsigned width, unsigned number) {
      return fmt::format("{}{}", width == 8 ? 'r' : 'w', number);
    };
    const size_t count = 3 - std::ranges::count(signature.operands, 0);
    const bool takes_constants = !isa::form_of(signature.op).has(isa::Slot::Role::Register);
    // The operand that is a constant, if there is one of that number; the last round has r1 or w1 throughout.
    for (size_t variant = 0; variant < 2 * count + 3; ++variant) {
      std::string line =
          fmt::format("{} {}", isa::mnemonic_of(signature.op), name(signature.width, variant % 2));
      for (size_t place = 0; place < count; ++place) {
        const unsigned width = signature.operands[place];
        const bool is_condition =
            place == 0 && signature.op >= isa::Op::Csel && signature.op <= isa::Op::Ncdup;
        const unsigned constant = variant % 2 == 0 ? random() % 18 : random() % (1U << width);
        const unsigned number = variant == 2 * count + 2 ? 1 : 1 + (place + variant / 2) % 2;
        line += ", " + (place == variant / 2 && takes_constants && !is_condition ? std::to_string(constant)
                                                                                 : name(width, number));
      }
      check_agrees(around(line), 60);
    }
  }
}

TEST_CASE("a plain byte instruction or branch takes at most two cycles") {
  for (const char* line :
       {"mov r0, r1", "not r0, r1", "neg r0, r1", "abs r0, r1", "relu r0, r1", "popcnt r0, r1", "clz r0, r1",
        "sigmoid r0, r1", "csel r0, r1, r2, 7", "sub r0, 9, r1", "assert r1", "bz r1, 1f\n1:",
        "bgt r1, 9, 1f\n1:", "bslt r1, r2, 1f\n1:", "call 1f\n1:", ".var u8 v[9]\nld r0, v[r1 - 3]",
        ".var u8 v[9]\nst v[r1 + 1], r2"}) {
    CHECK(check_agrees(around(line), 20) <= kCyclesAround + 2);
  }
  for (const char* mnemonic :
       {"add", "sub", "mul", "mulm", "div", "mod",    "div4",   "and",   "or", "xor", "min", "smax",
        "shl", "shr", "sar", "rol",  "ror", "addsat", "subsat", "carry", "eq", "lt",  "sge"}) {
    CHECK(check_agrees(around(fmt::format("{} r0, r1, r2", mnemonic)), 20) <= kCyclesAround + 2);
  }
}

TEST_CASE("random programs give the same sealed, in every class") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    check_agrees(vm::testing::random_program(seed, 4 + seed % 40), 8,
                 static_cast<SizeClass>(seed % kSizeClassNames.size()));
  }
}

TEST_CASE("the samples give the same sealed") {
  for (const char* folder : {LUTRA_SOURCE_DIR "/programs", LUTRA_SOURCE_DIR "/tests/programs"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".lasm") check_agrees(test::read_file(entry.path()), 6);
    }
  }
}

TEST_CASE("tables, arrays and bit arrays seal at every width") {
  for (const char* body : {
           (".func u8 t(u8 x, u8 y) = (x * 7 + y * y * 3 + x / (y + 1) + y) & 255\nlut r0, t, r1, r2\nlut "
            "r1, "
            "t, r1, 3\n"
            "lut r2, t, 5, r2\nadd r0, r0, r2"),
           ".func u16 t(u16 x) = (x * x / 7 + x) & 65535\nlut w1, t, w1",
           ".func u16 t(u8 x) = x * x\nlut w0, t, r1\nlut w1, t, 9",
           ".const u16 t[] = 1, 300, 65535, 7\nld w1, t[w1 - 1]\nld w0, t[r1]\n.const u8 k = 5\nld r0, k",
           ".var u16 v[300]\nst v[w1], w2\nst v[r1 + 200], 513\nld w1, v[w1]\nld w0, v[r2 + 200]",
           ".var u8 v[256]\nst v[r1], r2\nst v[r2 - 1], 9\nld r0, v[r2]\nld r1, v[w1 + 2]",
           ".var u8 v[16], u[8]\ndc v, w1\ndc u, r1\nst v[3], r2\nst u[7], r2\nrc w0, v\nrc r0, u",
       }) {
    check_agrees(around(body), 200);
  }
}

TEST_CASE("bounds and calls keep their meaning") {
  for (const char* body : {
           ".bound 300\n1: sub w1, w1, 1\nbnz w1, 1b",
           ".bound 0\n1: bz r1, 1b",
           "jmp 2f\n.bound 3\n1: add r0, r0, 1\nsub r1, r1, 1\n2: bnz r1, 1b",
           "bz r1, 2f\n.bound 5\n1: jmp 1b\n2:",
           "call 1f\nst e, r0\nbz r2, 2f\nret\n1: add r0, r1, 1\nret\n2:",
           "call 1f\njmp 3f\n1: call 2f\ncall 2f\n2: add r0, r0, r1\nret\n3: bz r2, 2b",
           ("min r1, r1, 254\ncall 1f\njmp 3f\n1: bz r1, 2f\nsub r1, r1, 1\ncall 1b\nadd r0, r0, 3\n2: "
            "ret\n3:"),
       }) {
    check_agrees(around(body), 60);
  }
  CHECK(check_agrees("", 1) == 1);
  CHECK(Simulator(bytecode_of("1: jmp 1b"), 50).run({}).fault == kUnfinished);
  CHECK(Simulator(bytecode_of("nop\n1: call 1b")).run({}).fault == 2);
}

TEST_CASE("small programs get the smallest class, and a limit is named once it is passed") {
  for (const char* name : {"gcd", "bubble_sort", "decision_tree"}) {
    const std::string source = test::read_file(fmt::format(LUTRA_SOURCE_DIR "/programs/{}.lasm", name));
    CHECK(bytecode_of(source).size_class == SizeClass::Tiny);
  }
  const auto adds = [](unsigned count) { return fmt::format(".rept {}\nadd r0, r0, 1\n.endr", count); };
  CHECK(bytecode_of(adds(63)).size_class == SizeClass::Tiny);
  CHECK(bytecode_of(adds(64)).size_class == SizeClass::Small);
  CHECK(bytecode_of(adds(16383)).size_class == SizeClass::Huge);
  test::check_has(refusal_of(adds(16384)),
                  "large.lasm: too large to seal: it goes past the limit of 16383 bytecode");
  CHECK(bytecode_of(".input u16 v[1023]").size_class == SizeClass::Huge);
  test::check_has(refusal_of(".input u8 v[2047]"), "limit of 2046 bytes of variables");
  test::check_has(refusal_of(".rept 255\ncall f\n.endr\nf: ret"), "limit of 254 call instructions");
  test::check_has(refusal_of(".rept 4, i\n.func u8 f\\i(u8 x, u8 y) = (x + y * (2 * \\i + 1)) & 255\n"
                             "lut r0, f\\i, r0, r1\n.endr"),
                  "limit of 768 table pages");
  check_agrees(around(".rept 254\ncall 1f\n.endr\njmp 2f\n1: add r0, r0, r1\nret\n2:"), 2);
}

}  // namespace lutra::sealed
