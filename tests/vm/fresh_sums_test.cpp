// Long sums of fresh bits, which are weighed and never expanded.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/glwe.h"
#include "runtime/core/variance.h"
#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {
namespace {

template <class Kind>
size_t steps_of_kind(const Plan& plan) {
  return std::ranges::count_if(plan.steps, &Step::is<Kind>);
}

std::string column_total(unsigned count) {
  return fmt::format(
      ".input u32 v[{0}]\n.output u32 total\n.reg u32 i, x, s\n"
      "1: ld x, v[i]\nadd s, s, x\nadd i, i, 1\nblt i, {0}, 1b\nst total, s",
      count);
}

/// Elements of any width and sign times public weights of some size, with a start and an end of some kind.
std::string random_weighted_sum(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const unsigned width = 16 << random() % 3;
  const unsigned narrow = std::max(8U, width >> random() % 3);
  const unsigned count = 150 + random() % 100;
  const unsigned weight_bits = std::array{0U, 3U, 8U, width}[random() % 4];
  const unsigned shift = random() % 2 * (random() % 7);
  const uint64_t below_zero = random() % 2 * (isa::all_ones(weight_bits) / 2);
  std::vector<uint64_t> weights(count);
  for (uint64_t& weight : weights)
    weight = (1 + (random() & isa::all_ones(weight_bits)) - below_zero) << shift & isa::all_ones(width);
  return fmt::format(
      ".input u{1} v[{2}]\n.input u{0} a, b\n.const u{0} weights[{2}] = {3}\n.output u{0} out\n.reg u{0} s, "
      "t, w\n.reg u{1} x\n"
      "ld t, a\nld w, b\n{4}\n1: ld x, v[w0]\n{5}\n{6} t, x\nld w, weights[w0]\nmul t, t, w\n{7} s, s, t\n"
      "add w0, w0, 1\nblt w0, {2}, 1b\n{8}\nst out, s",
      width, narrow, count, fmt::join(weights, ", "),
      one_of({"nop", "mov s, -12345", "mov s, t", "xor s, t, w", "mul s, t, w"}),
      one_of({"nop", "not x, x", "and x, x, 0x5a"}), narrow == width ? "mov" : one_of({"zext", "sext"}),
      one_of({"add", "sub"}), one_of({"nop", "sar s, s, 5", "relu s, s"}));
}

}  // namespace

TEST_CASE("a thousand fresh words are added with one refresh for each digit of the total") {
  const Trial trial(column_total(1000));
  Plans plans(trial.job, noise());
  const Plan plan = plans.next();
  CHECK(plans.finished());
  CHECK(steps_of_kind<step::Refresh>(plan) == 16);
  CHECK(steps_of_kind<step::Expand>(plan) == 0);
  CHECK(trial.run_encrypted() == trial.interpret());
}

TEST_CASE("a few words, and stored ones, are not weighed") {
  const Trial few(column_total(8));
  CHECK(steps_of_kind<step::Weigh>(Plans(few.job, noise()).next()) == 0);
  Trial stored(column_total(100));
  stored.job.sources[0].fresh = false;
  CHECK(steps_of_kind<step::Weigh>(Plans(stored.job, noise()).next()) == 0);
}

TEST_CASE("more words than the margin takes at once make several totals") {
  Trial trial(column_total(4000));
  CHECK(trial.cost().total.blind_rotations < 100);
  // The first two are furthest from the top digit's place, one each way.
  for (const uint64_t value : {0x8000U, 0x7fffU, 0xffffffffU}) {
    trial.fill_inputs(value);
    CHECK(trial.run_clear() == trial.interpret());
  }
}

TEST_CASE("random weighted sums give the interpreter's results") {
  int weighed = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const std::string source = random_weighted_sum(seed);
    INFO("seed ", seed, "\n", source);
    Trial trial(source, seed);
    weighed += steps_of_kind<step::Weigh>(Plans(trial.job, noise()).next()) > 0;
    REQUIRE(trial.run_clear() == trial.interpret());
    trial.fill_inputs(seed % 2 == 0 ? 0 : UINT64_MAX);
    REQUIRE(trial.run_clear() == trial.interpret());
  }
  CHECK(weighed > 40);
}

TEST_CASE("equal inputs that put a weighed digit furthest from its place leave it within its failure bound") {
  Trial trial(column_total(1500));
  Plan plan = Plans(trial.job, noise()).next();
  plan.pages.clear();
  std::vector<double> bounds;
  for (const Step& step : plan.steps) {
    if (!step.rotates()) continue;
    plan.pages.push_back(plan.operands_of(step)[0]);
    bounds.push_back(step.noise());
  }
  const auto public_key = runtime::PublicKey::generate(secret_key());
  for (const uint64_t value : {0x8000U, 0x7fffU}) {
    trial.fill_inputs(value);
    const auto inputs = runtime::lhe::Bundle::encrypt(public_key, trial.input_bytes());
    Executor executor(server_key());
    std::array lanes = {Executor::Lane{{{&inputs}}}};
    double furthest = 0;
    executor.run(plan, Dependencies(plan), lanes, [&](size_t, size_t digit, runtime::lhe::Term term) {
      const double phase = secret_key().ring_key().phase(term.leaf->coefficients)[0];
      const double error = std::abs(4 * phase - std::floor(4 * phase) - 0.5) / 4;
      furthest = std::max(furthest, error);
      CHECK(runtime::log2_gaussian_tail(0.125 - error, noise().switching) <=
            noise().log2_failure(bounds[digit]));
    });
    // Each word's rounding spans one unit, and the constant takes away half of that.
    CHECK(furthest == doctest::Approx(750 * 0x1p-16).epsilon(0.25).scale(0));
  }
}

}  // namespace lutra::vm::testing
