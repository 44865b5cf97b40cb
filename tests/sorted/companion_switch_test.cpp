#include "runtime/sorted/companion_switch.h"

#include "runtime/core/variance.h"
#include "runtime/sorted/extended_rotation.h"
#include "runtime/sorted/parameters.h"
#include "tests/tree_bml/table_checks.h"

namespace lutra::runtime::sorted {
namespace {

constexpr unsigned kDimension = 1024;

struct Switches {
  double measured = 0;  ///< The variance of the phase's error.
  double claimed = 0;   ///< The mean of Turns::variance.
  double most_claimed = 0;
  double cmuxes = 0;  ///< A step, on average.
};

/// Switches encryptions of zero, each under a key of its own.
Switches measure_switches(unsigned extension, double budget) {
  constexpr int kRuns = 1000;
  const uint32_t modulus = 2 * extension * kWideRing.degree;
  std::mt19937 generator(extension);
  Switches result;
  test::Spread spread;
  for (int run = 0; run < kRuns; ++run) {
    std::vector<int8_t> key(kDimension);
    std::vector<uint32_t> ciphertext(kDimension + 1);
    for (size_t i = 0; i < kDimension; ++i) {
      key[i] = static_cast<int8_t>(generator() % 2);
      ciphertext[i] = generator();
      ciphertext.back() += ciphertext[i] * key[i];
    }
    const Turns turns = companion_switch(ciphertext, kWideRing.degree, extension, budget);
    spread.add(test::phase_of_turns(turns.masks, turns.body, key, modulus) + 0.5 / modulus);
    result.claimed += turns.variance / kRuns;
    result.most_claimed = std::max(result.most_claimed, turns.variance);
    result.cmuxes += static_cast<double>(cmuxes_of(turns)) / kDimension / kRuns;
  }
  result.measured = spread.variance();
  return result;
}

TEST_CASE("with no budget it is the centred switch, and sorting saves a third") {
  const Switches plain = measure_switches(8, 0);
  test::check_ratio("sorted: centred switch", plain.measured,
                    modulus_switch_variance(kDimension, 16 * kWideRing.degree), 0.85, 1.15);
  CHECK(plain.claimed == doctest::Approx(plain.measured).scale(0).epsilon(0.15));
  CHECK(plain.cmuxes == doctest::Approx((2.0 * 8 * 8 + 1) / (3 * 8)).epsilon(0.01));
}

TEST_CASE("companions spend their budget, and never more") {
  const double budget = NoiseModel().switch_budget(8, 8 * kEntryNoise);
  const Switches moved = measure_switches(extension_for(8), budget);
  CHECK(moved.most_claimed <= budget);
  CHECK(moved.claimed > 0.99 * budget);
  test::check_ratio("sorted: companion switch, 8 bits", moved.measured, budget, 0.85, 1.15);
  CHECK(moved.cmuxes < 11.2);
}

TEST_CASE("masks halfway between turns, the worst there are, still fit every width's budget") {
  const NoiseModel noise;
  for (unsigned bits = 1; bits <= kMaxBits; ++bits) {
    const unsigned extension = extension_for(bits);
    const std::vector<uint32_t> halfway(kDimension + 1, (1U << 30) / (extension * kWideRing.degree));
    const double budget = noise.switch_budget(bits, noise.index_limit(bits));
    CHECK(companion_switch(halfway, kWideRing.degree, extension, budget).variance <= budget * (1 + 1e-9));
  }
}

}  // namespace
}  // namespace lutra::runtime::sorted
