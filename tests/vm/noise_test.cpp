#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "runtime/core/glwe.h"
#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {
namespace {

/// Runs the program's plan, and returns the variance of the leaf that enters its noisiest refresh, as a share
/// of the planner's bound. Every coefficient is a whole number of eighths, so all of them are samples.
double share_of_bound(const Trial& trial) {
  Plan plan = Plans(trial.job, noise(), 4 * Plans::kWindowWeight).next();
  const Step deepest = *std::ranges::max_element(plan.steps, {}, &Step::noise);
  REQUIRE(deepest.noise() <= noise().limit);
  REQUIRE(deepest.noise() > noise().limit * 0.6);
  plan.pages = {plan.operands_of(deepest)[0]};

  const auto inputs = runtime::lhe::Bundle::encrypt(secret_key(), trial.input_bytes());
  Executor executor(server_key());
  std::array lanes = {Executor::Lane{{{&inputs}}}};
  double squares = 0;
  executor.run(plan, Dependencies(plan), lanes, [&](size_t, size_t, runtime::lhe::Term term) {
    for (const double phase : secret_key().ring_key().phase(term.leaf->coefficients)) {
      squares += std::pow(phase - std::round(8 * phase) / 8, 2);
    }
  });
  return squares / kDegree / deepest.noise();
}

void check_noise(const Trial& trial) {
  const double share = share_of_bound(trial);
  MESSAGE("measured noise is ", share, " of the bound");
  CHECK(share < 1);
  CHECK(share > 0.05);
}

}  // namespace

// The inputs set every selector, which is when a CMux adds most.

TEST_CASE("the deepest sum has the noise that the planner allows for") {
  Trial trial(
      ".input u8 u[32], v[32]\n.output u8 out\n1: ld r1, u[r0]\nld r2, v[r0]\nand r1, r1, r2\nshr r1, r1, 4\n"
      "popcnt r1, r1\nadd r3, r3, r1\nadd r0, r0, 1\nblt r0, 32, 1b\nmul r3, r3, r3\nst out, r3");
  trial.set("u", isa::Elements(32, 255));
  trial.set("v", isa::Elements(32, 255));
  check_noise(trial);
}

TEST_CASE(
    "the longest chain of selections on one refreshed guard has the noise that the planner allows for") {
  Trial trial(
      ".input u8 c, x, y\n.output u8 out\nld r0, c\nand r0, r0, 1\nld r1, x\nld r2, y\n"
      ".rept 500\ncsel r1, r0, r1, r2\n.endr\nst out, r1");
  trial.job.sources[0].fresh = false;
  trial.set("c", {1});
  check_noise(trial);
}

TEST_CASE("an array that is due for its refresh has the noise that the planner allows for") {
  Trial trial(
      ".state u8 v[32]\n.input u8 i, x\nld r1, i\nand r1, r1, 31\nld r2, x\n.rept 120\nst v[r1], r2\n.endr");
  trial.job.sources[0].fresh = false;
  trial.set("i", {31});
  check_noise(trial);
}

}  // namespace lutra::vm::testing
