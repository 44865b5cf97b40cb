#include "runtime/trustees/noise.h"

#include <cmath>

#include "runtime/core/variance.h"
#include "runtime/lhe/noise.h"
#include "runtime/trustees/wide_key.h"

namespace lutra::runtime::trustees {
namespace {

/// A normal value strays by 13.11 deviations with a probability of 2^-128.
constexpr double kTailDeviations = 13.2;

}  // namespace

double wide_variance(const lhe::Parameters& parameters, double weight) {
  const double bits = parameters.small_dimension;
  const double digits = kWideRows * kWideDegree * rounding_variance(std::exp2(kWideDigitBits));
  // X^turn - 1 doubles the rows' noise. Each step rounds its product to words, and the key multiplies what
  // that does to the mask.
  return bits * 2 * digits * std::exp2(2 * kWideLog2Sigma) +
         bits / wide_step_bits(parameters) * (1 + weight) * rounding_variance(0x1p-64);
}

double wide_noise_bound(const lhe::Parameters& parameters) {
  return kTailDeviations * std::sqrt(wide_variance(parameters, kWideDegree));
}

double wide_switching_variance(const lhe::Parameters& parameters) {
  return lhe::stage_noise(parameters).key_switch + modulus_switch_variance(parameters.small_dimension,
                                                                           size_t{2} * kWideDegree,
                                                                           parameters.small_distribution());
}

double log2_wide_failure(const lhe::Parameters& parameters) {
  lhe::NoiseModel model = lhe::noise_model(parameters);
  model.switching = wide_switching_variance(parameters);
  return model.log2_failure(model.limit);
}

}  // namespace lutra::runtime::trustees
