// Plans for the table backends, run with no keys.
#include <fmt/core.h>

#include "isa/instructions.h"
#include "tests/backends/support.h"
#include "tests/vm/support/random_program.h"
#include "vm/plan/clear.h"
#include "vm/plan/rounds.h"

namespace lutra::vm::testing {
namespace {

void check_random_plans(uint64_t first, uint64_t count, unsigned statements) {
  const std::vector<Backend> backends = {Backend::TreeBml, Backend::Sorted, Backend::Amortized,
                                         Backend::Laurent};
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string source = random_program(seed, 1 + seed % statements);
    INFO("seed ", seed, "\n", source);
    Trial trial(source, seed);
    // One program in five changes backend at every instruction.
    std::mt19937 random(seed);
    for (isa::Instruction& instruction : trial.object.code)
      instruction.backend = static_cast<Backend>(random() % kBackendNames.size());
    trial.job.backend = seed % 5 == 4 ? Backend::Auto : backends[seed % 5];
    trial.job.sources[0].fresh = seed % 7 != 0;
    const uint64_t window = seed % 3 == 0 ? 100 + seed % 500 : Plans::kWindowWeight;
    REQUIRE(trial.run_clear(window, seed % 6 == 0) == trial.interpret());
  }
}

void check_instruction(const isa::Signature& signature, Backend backend, uint64_t& seed) {
  const unsigned all = (1U << (3 - std::ranges::count(signature.operands, 0))) - 1;
  for (const unsigned secrets : {all, 1 + static_cast<unsigned>(seed / 2 % all)}) {
    const std::string source = instruction_program(signature, secrets);
    INFO(name_of(backend), "\n", source);
    Trial trial(source, ++seed);
    trial.job.backend = backend;
    Plans plans(trial.job, noise());
    const Plan plan = plans.next();
    CHECK(!plan.nodes.contains(Backend::Lhe));
    CHECK(count_steps<step::Refresh>(plan) + count_steps<step::Lift>(plan) == 0);
    for (const Memory publics = trial.job.publics; trial.job.publics == publics && ++seed % 6 != 0;
         trial.draw_inputs()) {
      const auto bytes = ClearExecutor({trial.input_bytes()}).run(plan, plans.layout().bytes);
      REQUIRE(trial.read(plans.layout(), bytes) == trial.interpret());
    }
    CHECK(trial.run_clear() == trial.interpret());
  }
}

std::vector<isa::Signature> wide_signatures() {
  std::vector<isa::Signature> signatures = isa::all_signatures(64);
  std::erase_if(signatures, [](const isa::Signature& signature) {
    return std::max(signature.width, std::ranges::max(signature.operands)) <= 16;
  });
  return signatures;
}

/// Thousands of tables.
bool is_long(const isa::Signature& signature) {
  const isa::Family family = isa::family_of(signature.op);
  return signature.operands[0] == 64 && (family == isa::Family::Product || family == isa::Family::Quotient);
}

const std::string kArrayProgram = R"(
.input u8 i, j, flag
.input u16 x, data[150]
.output u16 before, after
.func u16 square(u8 v) = v * v
  ld r0, i
  ld r1, j
  ld r2, flag
  ld w0, x
  ld w1, data[r0]
  st before, w1
  bz r2, skip
  st data[r1], w0
skip:
  ld w1, data[r0]
  lut w2, square, r0
  xor w1, w1, w2
  st after, w1
)";

}  // namespace

TEST_CASE("every instruction's plan gives its meaning on each backend, with no node left to lhe") {
  for (const Backend backend : general_backends()) {
    uint64_t seed = 0;
    for (const isa::Signature& signature : isa::all_signatures(16))
      check_instruction(signature, backend, seed);
  }
}

TEST_CASE("so does each instruction at one of its wide signatures") {
  std::map<isa::Op, std::vector<isa::Signature>> by_op;
  for (const isa::Signature& signature : wide_signatures()) {
    if (!is_long(signature)) by_op[signature.op].push_back(signature);
  }
  const std::vector<Backend> backends = general_backends();
  for (uint64_t seed = 0, turn = 0; const auto& [op, signatures] : by_op) {
    ++turn;
    check_instruction(signatures[turn % signatures.size()], backends[turn % backends.size()], seed);
  }
}

TEST_CASE("so does every wide signature" * doctest::test_suite("full")) {
  const std::vector<Backend> backends = general_backends();
  for (uint64_t seed = 0, turn = 0; const isa::Signature& signature : wide_signatures())
    check_instruction(signature, backends[turn++ % backends.size()], seed);
}

TEST_CASE("wide tables, and wide arrays at secret indexes, stay on the backend that is forced") {
  for (const Backend backend : general_backends()) {
    Trial trial(R"(
.input u8 i
.input u32 j
.state u64 v[5]
.output u32 y
.const u32 t[4] = 1, 0x87654321, 0xffffffff, 70000
.reg u64 a
.reg u32 b
  ld r0, i
  ld b, j
  ld a, v[r0]
  add a, a, 0x1ffffffff
  st v[b], a
  ld b, t[r0]
  st y, b
)");
    trial.job.backend = backend;
    CHECK(!plan_of(trial).nodes.contains(Backend::Lhe));
    for (const uint64_t index : {0, 3, 77}) {
      trial.set("i", {index});
      trial.set("j", {(index + 1) % 6});
      CHECK(trial.run_clear() == trial.interpret());
    }
  }
}

TEST_CASE("random programs' plans give the interpreter's outputs, on each backend and across them") {
  check_random_plans(0, 150, 13);
}

TEST_CASE("secret indexes, branch merges and tables stay on the backend that is forced") {
  for (const Backend backend : general_backends()) {
    Trial trial(kArrayProgram);
    trial.job.backend = backend;
    const Plan plan = plan_of(trial);
    CHECK(!plan.nodes.contains(Backend::Lhe));
    CHECK(count_steps<step::Cmux>(plan) + count_steps<step::Refresh>(plan) + count_steps<step::Lift>(plan) ==
          0);
    trial.set("flag", {1});
    for (const auto& [read, written] : {std::pair<uint16_t, uint16_t>{140, 140}, {3, 131}, {200, 150}}) {
      trial.set("i", {read});
      trial.set("j", {written});
      CHECK(trial.run_clear() == trial.interpret());
    }
  }
}

TEST_CASE("a table of four known bits is one step, and a chain of them never leaves the backend") {
  for (const Backend backend : general_backends()) {
    Trial trial(chain_of_nibble_tables(5));
    trial.job.backend = backend;
    const Plan plan = plan_of(trial);
    CHECK(count_steps<step::Table>(plan) == 5);
    CHECK(count_steps<step::Lift>(plan) == 0);
    if (backend != Backend::TreeBml) CHECK(trial.cost().total.blind_rotations == 5);
  }
}

TEST_CASE("a table of 16 bits with no structure becomes a tree of narrow ones") {
  Trial trial(R"(
.input u16 x
.output u8 y
.func u8 f(u16 v) = (v * v % 65521 * v % 65521 >> 3) & 1
  ld w0, x
  lut r0, f, w0
  st y, r0
)");
  trial.job.backend = Backend::Amortized;
  CHECK(trial.run_clear() == trial.interpret());
}

TEST_CASE("laurent takes the byte tables of one operand, which share a step, and leaves the rest to lhe") {
  Trial trial(R"(
.input u8 x, z
.output u8 a, b, c
.func u8 f(u8 v) = v * v % 251
  ld r0, x
  ld r1, z
  lut r2, f, r0
  div r3, r0, 7
  add r4, r2, r1
  st a, r2
  st b, r3
  st c, r4
)");
  trial.job.backend = Backend::Laurent;
  const Plan plan = plan_of(trial);
  CHECK(plan.nodes == std::map<Backend, uint64_t>{{Backend::Lhe, 1}, {Backend::Laurent, 2}});
  CHECK(count_steps<step::Table>(plan) == 1);
  CHECK(trial.run_clear() == trial.interpret());
}

TEST_CASE("a plan cut into rounds gives the same bytes, and no batched step waits for another") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Trial trial(random_program(seed, 6), seed);
    for (size_t index = 0; index < trial.object.code.size(); ++index)
      trial.object.code[index].backend = index % 3 == 0 ? Backend::Lhe : Backend::Amortized;
    ClearExecutor executor({trial.input_bytes()});
    Plans plans(trial.job, noise(), 300);
    std::vector<uint8_t> bytes;
    while (!plans.finished()) {
      for (const Plan& round : split_into_rounds(plans.next())) {
        const auto is_made_here = [&](Turned operand) { return operand.index >= round.imports; };
        CHECK(count_steps<step::Table>(round) == (round.batched ? round.steps.size() : 0));
        CHECK(!(round.batched && std::ranges::any_of(round.operands, is_made_here)));
        bytes = executor.run(round, plans.layout().bytes);
      }
    }
    CHECK(trial.read(plans.layout(), bytes) == trial.interpret());
  }
}

TEST_SUITE("full") {
  TEST_CASE("more and longer random programs' plans, on each backend and across them") {
    check_random_plans(10'000, 600, 37);
  }
}

}  // namespace lutra::vm::testing
