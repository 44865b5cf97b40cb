#include "runtime/laurent/noise.h"

#include <cmath>

#include "runtime/core/variance.h"

namespace lutra::runtime::laurent {
namespace {

// At a root, a random polynomial is a complex Gaussian: it passes k times its deviation with probability
// exp(-k^2), and a product of two does so with sqrt(pi k) exp(-2k). Both are below 2^-162 here, and a table
// rests on fewer than 2^12 bounds at 2^15 pairs of roots.
constexpr double kGaussianTail = 10.6;
constexpr double kProductTail = 58;

/// At a root, of a polynomial whose coefficients are uniform in [-1/2, 1/2].
double uniform_deviation(const Parameters& parameters) { return std::sqrt(parameters.degree / 12.0); }

double error_deviation(const Parameters& parameters) {
  const double variance = kNoiseDeviation * kNoiseDeviation + rounding_variance(1.0);
  return static_cast<double>(parameters.plain_modulus()) * std::sqrt(parameters.degree * variance);
}

}  // namespace

double fresh_bound(const Parameters& parameters) { return kGaussianTail * error_deviation(parameters); }

double plaintext_bound(const Parameters& parameters, uint64_t plain) {
  return parameters.degree * static_cast<double>(plain) / 2;
}

double rounding_bound(const Parameters& parameters, uint64_t plain) {
  const double key = std::sqrt(key_weight(parameters.degree, Distribution::Ternary));
  return static_cast<double>(plain) * uniform_deviation(parameters) * (kGaussianTail + kProductTail * key);
}

double key_switch_bound(const Chain& chain, KeyBasis basis) {
  const double special = chain.log2_product(chain.places({0, basis.special}));
  double digits = 0;
  for (const Basis& digit : chain.digits(basis)) digits += std::exp2(chain.log2_product(digit) - special);
  return kProductTail * digits * uniform_deviation(chain.parameters()) * error_deviation(chain.parameters());
}

KeySwitchShape switch_back_shape(const Parameters& parameters) {
  return {parameters.degree, {1, parameters.small_dimension}, parameters.small_gadget};
}

double output_variance(const Parameters& parameters) {
  const double weight = key_weight(parameters.degree, Distribution::Ternary);
  // The switch is exact, so it is as noisy as the textbook one.
  const KeySwitchShape shape = {parameters.degree, {parameters.small_dimension, 1}, parameters.small_gadget};
  return kMaxResidue * kMaxResidue + (weight + 1) * rounding_variance(0x1p-32) +
         key_switch_variance(shape, weight, std::exp2(parameters.small_log2_sigma));
}

double log2_failure(const Parameters& parameters, double variance, double bias) {
  const double weight = key_weight(parameters.small_dimension, Distribution::Ternary);
  const double rounding =
      (weight + 1) * rounding_variance(1 / static_cast<double>(parameters.plain_modulus()));
  const double misread = log2_gaussian_tail(0.5 / parameters.prime - bias, variance + rounding);
  return std::log2(std::exp2(misread) + std::exp2(kLog2BoundFailure));
}

}  // namespace lutra::runtime::laurent
