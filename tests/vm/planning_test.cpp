#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lutra/error.h"
#include "tests/vm/support/harness.h"
#include "tests/vm/support/loop_programs.h"
#include "vm/rewrite/effort.h"

namespace lutra::vm::testing {
namespace {

/// No turn of a chain has more instructions.
constexpr uint64_t kInstructionsATurn = 20;

void check_chains(uint64_t first, uint64_t count, unsigned widest, unsigned turns) {
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const unsigned width = widest >> seed % 2;
    const std::string source = chain_program(seed, width, turns);
    INFO("seed ", seed, "\n", source);
    const Trial trial(source, seed);
    CHECK(trial.planning_steps() <= Effort::kAllowanceABit * width * kInstructionsATurn * turns / 4);
    REQUIRE(trial.run_clear() == trial.interpret());
  }
}

}  // namespace

TEST_CASE(
    "long chains of carries, saturation, rotations and extremes are planned within the counted budget") {
  check_chains(0, 50, 16, 6);
  check_chains(100, 8, 64, 3);
}

TEST_CASE("a shift of a diagram stops when its trial has failed") {
  const Trial trial(
      ".input u16 a, b\n.output u16 out\nld w0, a\nld w2, b\n"
      ".rept 2\nadd w0, w0, w2\nrol w4, w0, 7\nxor w2, w2, w4\n.endr\ncarry w3, w0, w2\nadd w0, w0, w3\nst "
      "out, w0");
  CHECK(trial.planning_steps() <= Effort::kAllowanceABit * 16 * 8);
  CHECK(trial.run_clear() == trial.interpret());
}

TEST_CASE("a trial fails at once when the allowance is spent, and counts against it") {
  Effort effort;
  Diagrams diagrams(effort);
  const Edge x = diagrams.literal(diagrams.add_selector(1), 0);
  const Edge y = diagrams.literal(diagrams.add_selector(1), 1);
  diagrams.begin_trial(1000);
  CHECK(diagrams.failed());
  diagrams.end_trial();
  effort.grant(1);
  diagrams.begin_trial(1000);
  CHECK(diagrams.height(diagrams.differ(x, y)) == 2);
  CHECK_FALSE(diagrams.failed());
  diagrams.end_trial();
  CHECK(effort.allowance() < Effort::kAllowanceABit);
}

TEST_CASE("ten times the length is at most twelve times the planning") {
  const auto stores_under_branches = [](unsigned count) {
    return fmt::format(
        ".rept {}, i\n.input u8 v\\i\n.output u8 o\\i\nld r0, v\\i\nblt r0, 9, 1f\nst o\\i, r0\n1:\n.endr",
        count);
  };
  CHECK(Trial(stores_under_branches(1000)).planning_steps() <=
        12 * Trial(stores_under_branches(100)).planning_steps());
  for (uint64_t seed = 0; seed < 6; ++seed) {
    INFO(accumulator_program(seed, 16, 50));
    CHECK(Trial(accumulator_program(seed, 16, 500)).planning_steps() <=
          12 * Trial(accumulator_program(seed, 16, 50)).planning_steps());
  }
}

TEST_CASE("planning stops when it is asked to") {
  Window window;
  const Value page = window.graph.source(0, 0, 16);
  window.live = {window.graph.apply(isa::Op::Div, 64, window.graph.element(page, 0, 64),
                                    window.graph.element(page, 8, 64))};
  std::stop_source source;
  PlanOptions options{.sources = {{}}, .noise = noise(), .stop = source.get_token()};
  source.request_stop();
  Carry carry;
  CHECK_THROWS_AS(make_plan(window, options, carry), Stopped);

  // A request that comes later is seen within milliseconds' worth of steps.
  std::stop_source later;
  Effort effort(later.get_token());
  effort.spend();
  later.request_stop();
  CHECK_THROWS_AS(
      [&] {
        for (int step = 0; step < 20'000; ++step) effort.spend();
      }(),
      Stopped);
}

TEST_SUITE("full") {
  TEST_CASE("more and longer chains are planned within the counted budget") {
    check_chains(1000, 300, 16, 12);
    check_chains(2000, 30, 64, 8);
  }
}

}  // namespace lutra::vm::testing
