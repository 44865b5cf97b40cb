#include "runtime/amortized/noise.h"

#include <algorithm>
#include <cmath>

#include "runtime/amortized/coefficients.h"
#include "runtime/core/variance.h"

namespace lutra::runtime::amortized {
namespace {

double dense_weight(const OutputRing& output) { return key_weight(output.degree, Distribution::Ternary); }

/// The expected sum of the squares of the sparse key's coefficients.
double sparse_weight(const SparseShape& sparse) {
  return sparse.weight * (sparse.magnitude + 1.0) * (2.0 * sparse.magnitude + 1) / 6;
}

/// The expected number of set bits in a gap, which is close to geometric and cut off at B.
double set_gap_bits(const SparseShape& sparse) {
  const double zero_share = 1 - static_cast<double>(sparse.weight) / sparse.degree;
  double bits = 0;
  for (unsigned bit = 0; bit < sparse.gap_bits; ++bit) {
    const double odds = std::pow(zero_share, 1U << bit);
    bits += odds / (1 + odds);
  }
  return bits;
}

double batch_output_variance(const BatchParameters& parameters) {
  const auto& [output, sparse, reduction] = parameters;
  const double weight = dense_weight(output);
  const double sigma = std::exp2(output.log2_sigma);
  const double product = product_variance(output.selector_shape(), weight, sigma * sigma);
  const double lost = decomposition_variance(output.selector_shape(), weight);
  const double automorphism = automorphism_variance(output.ring(), output.automorphism, weight, sigma);
  // Every wide digit has a set selector. An accumulator passes the end once, whatever the key.
  const double set = sparse.digit_bits == 1 ? set_gap_bits(sparse) : sparse.digits();
  const double per_gap = static_cast<double>(sparse.selectors_per_gap()) * product + set * lost;
  const double gaps = static_cast<double>(sparse.gaps()) * per_gap + automorphism;
  if (sparse.kind == KeyKind::Binary) return gaps;
  if (sparse.kind == KeyKind::Ternary) return gaps + sparse.weight * (product + lost / 2);
  return gaps + sparse.weight * (product + lost + 2 * automorphism);
}

}  // namespace

double RotationNoise::log2_failure(unsigned bits, double input) const {
  return log2_gaussian_tail(0.25 / (1U << bits), input + key_switch + modulus_switch);
}

RotationNoise batch_noise(const BatchParameters& parameters) {
  const auto& [output, sparse, reduction] = parameters;
  const Ring ring = parameters.packing_ring();
  const double weight = dense_weight(output);
  const double packing = std::log2(sparse.degree) * automorphism_variance(ring, output.automorphism, weight,
                                                                          std::exp2(output.log2_sigma));
  const Shape shape = mask_shape(ring, reduction);
  const double reducing = product_variance(shape, sparse_weight(sparse), std::exp2(2 * sparse.log2_sigma)) +
                          decomposition_variance(shape, weight);
  const double step = 0.5 / output.degree;
  const double mask_step = sparse.kind == KeyKind::General ? 2 * step : step;
  return {.key_switch = packing + reducing,
          .modulus_switch = sparse_weight(sparse) * rounding_variance(mask_step) + rounding_variance(step),
          .output = batch_output_variance(parameters)};
}

RotationNoise lone_noise(const Parameters& parameters) {
  const OutputRing& output = parameters.batch.output;
  const LoneParameters& lone = parameters.lone;
  const double weight = dense_weight(output);
  return {.key_switch = key_switch_variance(lone.switch_from(output), weight, std::exp2(lone.log2_sigma)),
          .modulus_switch = modulus_switch_variance(lone.dimension, size_t{2} * output.degree),
          .output = rotation_variance(output.selector_shape(), lone.dimension, weight,
                                      std::exp2(output.log2_sigma))};
}

// A result weighs one coefficient of the rotated table by each rise of its staircase. A limb of w bits rises
// by less than 2^w, so the deviations of a message's limbs, at their places, add up to that of one widest
// limb.
TableNoise table_noise(const Parameters& parameters) {
  constexpr double kLargest = kMessageValues - 1;
  constexpr double kRises = Staircase().rises.size();
  const RotationNoise batch = batch_noise(parameters.batch);
  const RotationNoise lone = lone_noise(parameters);
  const double unit_rises = kRises * std::max(batch.output, lone.output);
  const double message = kLargest * kLargest * std::max(unit_rises, kEntryNoise);
  return {.digit = kMessageValues * kMessageValues * unit_rises,
          .message = message,
          .log2_failure =
              std::max(batch.log2_failure(kMessageBits, message), lone.log2_failure(kMessageBits, message))};
}

}  // namespace lutra::runtime::amortized
