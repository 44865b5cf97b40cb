// The top bit of a sum, which is a digit with only its low bit.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "runtime/core/glwe.h"
#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {
namespace {

/// The low bits of `v` times `weights`, from `start` on, in s. `end` leaves the result there.
std::string weighed_flags(const std::vector<int>& weights, int start, const std::string& end) {
  return fmt::format(
      ".input u8 v[{0}]\n.const i32 weights[] = {1}\n.output u32 out\n.reg u32 s, t, w\nmov s, {2}\n"
      "1: ld r1, v[w0]\nand r1, r1, 1\nzext t, r1\nld w, weights[w0]\nmul t, t, w\nadd s, s, t\n"
      "add w0, w0, 1\nblt w0, {0}, 1b\n{3}\nst out, s",
      weights.size(), fmt::join(weights, ", "), start, end);
}

}  // namespace

TEST_CASE("the sign of a sum of eleven bits takes one pass and no refresh, and of twelve one refresh") {
  for (const char* end : {"shr s, s, 10", "lt s, s, 1024", "gte s, s, 1024"}) {
    const Trial trial(weighed_flags(std::vector(89, 23), 0, end));
    INFO(std::string(end));
    CHECK(trial.cost().total.blind_rotations == 0);
    CHECK(trial.cost().total.cmuxes == 89);
    CHECK(trial.run_encrypted() == trial.interpret());
  }
  const Trial longer(weighed_flags(std::vector(91, 45), 0, "shr s, s, 11"));
  CHECK(longer.cost().total.blind_rotations == 1);
  CHECK(longer.run_encrypted() == longer.interpret());
}

TEST_CASE(
    "the high bits and signs of random sums are the interpreter's, at their ends and on each side of zero") {
  for (uint64_t seed = 0; seed < 80; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<int> weights(17 + random() % 120);
    const int size = 2 << random() % 9;
    int least = 0;
    int span = 0;
    for (int& weight : weights) {
      weight = static_cast<int>(random() % size) - (seed % 3 == 0 ? 0 : size / 2);
      least += std::min(weight, 0);
      span += std::abs(weight);
    }
    std::vector<uint64_t> flags(weights.size());
    int total = 0;
    for (size_t i = 0; i < flags.size(); ++i) total += (flags[i] = random() % 2) == 1 ? weights[i] : 0;
    const int top = static_cast<int>(std::bit_width(static_cast<unsigned>(span))) - 1;
    const int edge = total + static_cast<int>(random() % 2);
    const std::array sources = {
        weighed_flags(weights, -least, fmt::format("shr s, s, {}", top - random() % 3)),
        weighed_flags(weights, (2 << top) - edge, fmt::format("shr s, s, {}", top + 1)),
        weighed_flags(weights, 0, fmt::format("{} s, s, {}", seed % 2 == 0 ? "slt" : "sgte", edge)),
        weighed_flags(weights, -edge, "sar s, s, 31")};
    for (const std::string& source : sources) {
      INFO("seed ", seed, "\n", source);
      Trial trial(source, seed);
      trial.set("v", flags);
      REQUIRE(trial.run_clear() == trial.interpret());
      for (const bool rising : {false, true}) {
        std::vector<uint64_t> extreme;
        extreme.reserve(weights.size());
        for (const int weight : weights) extreme.push_back((weight > 0) == rising);
        trial.set("v", extreme);
        REQUIRE(trial.run_clear() == trial.interpret());
      }
    }
  }
}

TEST_CASE("the deepest sign has the noise that the planner allows for, when every flag is set" *
          doctest::test_suite("full")) {
  Trial trial(weighed_flags(std::vector(500, 3), 0, "shr s, s, 10\nmul s, s, 1234567"));
  trial.job.sources[0].fresh = false;
  trial.fill_inputs(1);
  Plan plan = Plans(trial.job, noise()).next();
  const Step last = *std::ranges::max_element(plan.steps, {}, &Step::noise);
  CHECK(last.noise() > 0.9 * noise().limit);
  plan.pages = {plan.operands_of(last)[0]};
  const auto inputs = runtime::lhe::Bundle::encrypt(secret_key(), trial.input_bytes());
  Executor executor(server_key());
  std::array lanes = {Executor::Lane{{{&inputs}}}};
  double variance = 0;
  executor.run(plan, Dependencies(plan), lanes, [&](size_t, size_t, runtime::lhe::Term term) {
    for (const double phase : secret_key().ring_key().phase(term.leaf->coefficients))
      variance += std::pow(phase - std::round(8 * phase) / 8, 2) / kDegree;
  });
  MESSAGE("it measures ", variance / last.noise(), " of its bound");
  CHECK(variance < last.noise());
  CHECK(variance > 0.05 * last.noise());
}

}  // namespace lutra::vm::testing
