#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/glwe.h"
#include "tests/vm/support/harness.h"
#include "tests/vm/support/loop_programs.h"

namespace lutra::vm::testing {
namespace {

/// The variance that enters a plan's noisiest refreshes, as shares of the planner's bounds.
struct Shares {
  double bound = 0;  ///< The greatest, as a share of the limit.
  double highest =
      0;              ///< Of any one leaf. Each coefficient is a whole number of eighths, so all are samples.
  double first = 0;   ///< Of the leaf with the greatest bound.
  double digits = 0;  ///< The mean, over the coefficients that are really refreshed.
};

/// Junk surrounds a weighed digit, and its own tests measure it.
std::vector<Step> noisiest_refreshes(const Plan& plan, size_t count) {
  std::vector<bool> weighed(plan.slots.size());
  std::vector<Step> refreshes;
  for (const Step& step : plan.steps) {
    const bool junk =
        step.is<step::Weigh>() || std::ranges::any_of(plan.operands_of(step), [&](Turned operand) {
          return !operand.is_plain && weighed[operand.index];
        });
    if (!step.rotates()) weighed[step.result] = junk;
    if (step.rotates() && !junk) refreshes.push_back(step);
  }
  std::ranges::stable_sort(refreshes, std::greater<>(), &Step::noise);
  refreshes.resize(std::min(count, refreshes.size()));
  return refreshes;
}

Shares measure_noise(const Trial& trial, size_t count = 8) {
  Plan plan = Plans(trial.job, noise(), 4 * Plans::kWindowWeight).next();
  const std::vector<Step> refreshes = noisiest_refreshes(plan, count);
  if (refreshes.empty()) return {};
  plan.pages.clear();
  for (const Step& step : refreshes) plan.pages.push_back(plan.operands_of(step)[0]);

  Shares shares{.bound = refreshes[0].noise() / noise().limit};
  const auto inputs = runtime::lhe::Bundle::encrypt(secret_key(), trial.input_bytes());
  Executor executor(server_key());
  std::array lanes = {Executor::Lane{{{&inputs}}}};
  executor.run(plan, Dependencies(plan), lanes, [&](size_t, size_t page, runtime::lhe::Term term) {
    const auto phases = secret_key().ring_key().phase(term.leaf->coefficients);
    const auto share_of = [&](double phase) {
      return std::pow(phase - std::round(8 * phase) / 8, 2) / refreshes[page].noise();
    };
    double mean = 0;
    for (const double phase : phases) mean += share_of(phase) / kDegree;
    shares.highest = std::max(shares.highest, mean);
    if (page == 0) shares.first = mean;
    shares.digits +=
        share_of(phases[(2 * kDegree - term.turn) % kDegree]) / static_cast<double>(refreshes.size());
  });
  return shares;
}

/// For a program that uses up most of the budget.
void check_noise(const Trial& trial) {
  const Shares shares = measure_noise(trial);
  MESSAGE("a bound of ", shares.bound, " of the limit measures ", shares.first, " of itself");
  CHECK(shares.bound <= 1);
  CHECK(shares.bound > 0.6);
  CHECK(shares.highest < 1);
  CHECK(shares.first > 0.05);
}

/// Equal inputs give equal errors wherever selectors are shared, and a set selector adds most.
void check_correlated_noise(const std::string& source, uint64_t seed) {
  INFO("seed ", seed, "\n", source);
  Trial trial(source, seed);
  for (const uint64_t value : {uint64_t{0}, UINT64_MAX, 0x9e3779b97f4a7c15 * (seed + 1)}) {
    trial.fill_inputs(value);
    // What the turns share is set, and the rest may be clear.
    if (value == 0) trial.set("u", isa::Elements(trial.object.variables[0].length, 255));
    const Shares shares = measure_noise(trial);
    INFO("inputs ", value);
    CHECK(shares.bound <= 1);
    CHECK(shares.highest < 1);
  }
}

}  // namespace

TEST_CASE("the deepest sum has the noise that the planner allows for") {
  Trial trial(
      ".input u8 u[60], v[60]\n.output u8 out\n1: ld r1, u[r0]\nld r2, v[r0]\nand r1, r1, r2\nshr r1, r1, 4\n"
      "popcnt r1, r1\nadd r3, r3, r1\nadd r0, r0, 1\nblt r0, 60, 1b\nmul r3, r3, r3\nst out, r3");
  trial.fill_inputs(255);
  check_noise(trial);
}

TEST_CASE(
    "the longest chain of selections on two refreshed guards has the noise that the planner allows for") {
  Trial trial(
      ".input u8 c, x, y[2]\n.output u8 out\nld r0, c\nand r4, r0, 2\nand r0, r0, 1\nld r1, x\nld r2, "
      "y[0]\nld r3, y[1]\n"
      ".rept 350\ncsel r1, r0, r1, r2\ncsel r1, r4, r1, r3\n.endr\nst out, r1");
  trial.job.sources[0].fresh = false;
  trial.set("c", {3});
  check_noise(trial);
}

TEST_CASE("an array that is due for its refresh has the noise that the planner allows for") {
  Trial trial(".state u8 v[65]\n.input u8 i, x\nld r1, i\nld r2, x\n.rept 120\nst v[r1], r2\n.endr");
  trial.job.sources[0].fresh = false;
  trial.set("i", {63});
  check_noise(trial);
}

TEST_CASE("an element that is stored back negated has the error of its fetch twice") {
  Trial trial(
      ".state u8 v[256]\n.input u8 i\n.output u8 out\nld r1, i\n"
      ".rept 8\nld r2, v[r1]\nxor r2, r2, 0xaa\nst v[r1], r2\n.endr\nld r2, v[255]\nmul r2, r2, r2\nst out, "
      "r2");
  trial.set("i", {255});
  double mean = 0;
  for (int round = 0; round < 8; ++round) mean += measure_noise(trial, 4).digits / 8;
  CHECK(mean < 1.5);
  CHECK(mean > 0.02);
}

TEST_CASE("parities of look-ups that share index bits stay within their bounds on equal inputs") {
  for (uint64_t seed = 0; seed < 4; ++seed) check_correlated_noise(parity_program(seed, 12), seed);
}

TEST_CASE("rewritten sums, chains and cones stay within their bounds on equal inputs") {
  for (uint64_t seed = 0; seed < 3; ++seed) check_correlated_noise(accumulator_program(seed, 8, 24), seed);
  check_correlated_noise(chain_program(0, 8, 4), 0);
  check_correlated_noise(guard_program(1, 8, 40), 1);
  check_correlated_noise(walk_program(2, 8, 8), 2);
}

TEST_SUITE("full") {
  TEST_CASE("more generated programs stay within their bounds on equal inputs") {
    for (uint64_t seed = 100; seed < 112; ++seed) {
      check_correlated_noise(parity_program(seed, 36), seed);
      check_correlated_noise(accumulator_program(seed, 16 << seed % 2, 40), seed);
      check_correlated_noise(chain_program(seed, 16, 3), seed);
      check_correlated_noise(cone_program(seed, 16, 3), seed);
      check_correlated_noise(guard_program(seed, 8, 70), seed);
      check_correlated_noise(recurrence_program(seed, 16, 20), seed);
      check_correlated_noise(walk_program(seed, 8, 12), seed);
      check_correlated_noise(late_start_program(seed, 8, 24), seed);
      check_correlated_noise(cursor_program(seed, 8, 48), seed);
      check_correlated_noise(scan_program(seed, 8, 32), seed);
      check_correlated_noise(gate_program(seed, 8, 32), seed);
    }
  }
}

}  // namespace lutra::vm::testing
