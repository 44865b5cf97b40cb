// The tail of the noise, and not only its variance: the margin is shrunk until failures can be counted.

#include <atomic>
#include <string>

#include "runtime/core/parallel.h"
#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using namespace lhe;

/// Counts the errors past the margins at which a model predicts about 2^-8, 2^-10 and 2^-12 failures.
class Tally {
 public:
  /// Margins are multiples of `step`, so that they fall between the values of a rounded error.
  Tally(double steady, double shared, double step = 0x1p-16) {
    double margin = 0;
    for (size_t i = 0; i < margins_.size(); ++i) {
      const auto log2_rate = [&](double at) { return log2_mixed_tail(at, steady, shared, kSelectorLevels); };
      while (log2_rate(margin + step / 2) > -8.0 - 2.0 * static_cast<double>(i)) margin += step;
      margins_[i] = margin;
      predicted_[i] = std::exp2(log2_rate(margin));
    }
  }

  void add(std::span<const double> errors) {
    samples_ += errors.size();
    for (size_t i = 0; i < margins_.size(); ++i) {
      failures_[i] +=
          std::ranges::count_if(errors, [&](double error) { return std::abs(error) > margins_[i]; });
    }
  }

  double rate(size_t index) const {
    return static_cast<double>(failures_[index]) / static_cast<double>(samples_);
  }

  /// Each rate may differ from the prediction by its factor, either way.
  void check(const std::string& what, const std::vector<double>& factors) const {
    for (size_t i = 0; i < factors.size(); ++i) {
      check_ratio(what.c_str(), rate(i), predicted_[i], 1 / factors[i], factors[i]);
    }
  }

 private:
  std::array<double, 3> predicted_{};
  std::array<double, 3> margins_{};
  std::array<std::atomic<size_t>, 3> failures_{};
  std::atomic<size_t> samples_ = 0;
};

/// A selector of 0 or 1 whose levels have errors of `sigma`, as a blind rotation would leave them.
void make_selector(bool bit, double sigma, Sampler& sampler, Leaf& scratch, Selector& selector) {
  for (unsigned level = 0; level < kSelectorLevels; ++level) {
    encrypt_zero(scratch);
    scratch.coefficients[kRing.dimension()] +=
        to_real(bit * default_parameters().selector.weight(level) + sampler.noise(sigma));
    keys().prepared().fill(selector, level, scratch);
  }
}

/// Runs a path over an encryption of zero, in `leaves[0]`. `next()` gives each selector. The length is even.
template <class Next>
void run_path(unsigned length, Buffer<Leaf>& leaves, const Next& next) {
  encrypt_zero(leaves[0]);
  for (unsigned i = 0; i < length; ++i) {
    keys().lhe().cmux(leaves[1 - i % 2], next(), {&leaves[i % 2]}, {&leaves[i % 2], nullptr, 1 + i});
  }
}

/// What the model makes of a CMux by a selector whose levels have errors of this variance, on average.
double shared_variance(double level_variance) {
  const Shape shape = selector_shape(default_parameters());
  double weight = 0;
  for (const int8_t coefficient : keys().secret.ring_key().coefficients()) weight += coefficient != 0;
  return level_variance * (kSelectorLevels * weight * digit_variance(shape.gadget.base) +
                           shape.last.levels * digit_variance(shape.last.base));
}

/// Selectors far noisier than real ones, so that their errors are all the noise and the tail is heaviest.
void check_noisy_selectors(size_t trials, const std::vector<double>& factors) {
  constexpr double kSigma = 0x1p-17;
  constexpr unsigned kLength = 4;
  const double shared = kLength * shared_variance(kSigma * kSigma);
  Tally modelled(0, shared), gaussian(shared, 0);
  parallel_ranges(trials, [&](size_t first, size_t last) {
    Sampler sampler;
    Buffer<Leaf> leaves(2);
    Buffer<Selector> selector(1);
    for (size_t trial = first; trial < last; ++trial) {
      make_selector(false, kSigma, sampler, leaves[0], selector[0]);
      run_path(kLength, leaves, [&]() -> const Selector& { return selector[0]; });
      const std::vector<double> errors = phase_of(leaves[0]);
      modelled.add(errors);
      gaussian.add(errors);
    }
  });
  modelled.check("failures under a noisy reused selector", factors);
  CHECK(gaussian.rate(2) > 6 * 0x1p-12);  // which is why variances alone would not do
}

/// The longest path that the planner allows, then a real key switch and modulus switch.
void check_longest_paths(bool reused, size_t trials, const std::vector<double>& factors) {
  const NoiseModel model = noise_model(default_parameters());
  const unsigned length = static_cast<unsigned>(model.limit / model.cmux) / 2 * 2;
  const double level_variance = stage_noise(default_parameters()).rotation;
  const Guarded<int8_t> small = small_key(keys().secret);
  // The model is for the heaviest key. Each one that this key lacks takes half a mask's rounding off it.
  const double lighter = 1.0 * most_block_weight(small.size()) - 1.0 * std::ranges::count(small, 1);
  const double switching =
      model.switching - lighter / 2 * rounding_variance(kSelectorLevels / (2.0 * kDegree));
  const double steady = switching + length * model.cmux_steady;
  const double shared = length * shared_variance(level_variance);
  Tally tally(reused ? steady : steady + shared, reused ? shared : 0, kSelectorLevels / (2.0 * kDegree));
  parallel_ranges(trials, [&](size_t first, size_t last) {
    Sampler sampler;
    Buffer<Leaf> leaves(3);
    Buffer<Selector> selectors(2);
    std::vector<double> errors(kDegree);
    for (size_t trial = first; trial < last; ++trial) {
      if (reused) refresh_bit(true, selectors[0], selectors[1]);
      run_path(length, leaves, [&]() -> const Selector& {
        if (!reused) make_selector(true, std::sqrt(level_variance), sampler, leaves[2], selectors[0]);
        return selectors[0];
      });
      for (unsigned j = 0; j < kDegree; ++j)
        errors[j] = switched_phase(switch_key(leaves[0], j), small, Distribution::BlockBinary);
      tally.add(errors);
    }
  });
  tally.check(reused ? "failures after a path under one selector" : "failures after a path of new selectors",
              factors);
}

}  // namespace

TEST_CASE("a reused selector's heavy tail is as predicted") { check_noisy_selectors(3000, {1.5, 1.9}); }

TEST_CASE("refreshes after the longest paths fail as often as predicted") {
  for (const bool reused : {false, true}) check_longest_paths(reused, 16, {3.5});
}

TEST_CASE("failures down to 2^-12 are as predicted" * doctest::test_suite("full")) {
  check_noisy_selectors(12000, {1.25, 1.4, 1.75});
  for (const bool reused : {false, true}) check_longest_paths(reused, 200, {1.35, 1.7, 3});
}

}  // namespace lutra::runtime::test
