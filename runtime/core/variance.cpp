#include "runtime/core/variance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "runtime/core/matrices.h"

namespace lutra::runtime {

namespace {

// Both are fitted to measurements on the least exact target.
constexpr double kTransformError = 1.5;
constexpr double kFloatError = 16;

}  // namespace

double secure_log2_sigma(size_t dimension, unsigned word_bits) {
  return std::max(2.6574 - 0.024891 * static_cast<double>(dimension), 2.0 - word_bits);
}

bool is_secure(size_t dimension, double log2_sigma, unsigned word_bits) {
  return dimension >= kMinDimension && log2_sigma >= secure_log2_sigma(dimension, word_bits);
}

double key_weight(size_t dimension, Distribution distribution) {
  if (distribution == Distribution::BlockBinary) return static_cast<double>(dimension) / (kKeyBlock + 1);
  return static_cast<double>(dimension) * (distribution == Distribution::Binary ? 1.0 / 2 : 2.0 / 3);
}

double digit_variance(uint32_t base) { return (std::pow(base, 2) + (base % 2 == 0 ? 2 : -1)) / 12; }

double rounding_variance(double step) { return step * step / 12; }

double rounding_variance(Gadget gadget) {
  return rounding_variance(std::pow(gadget.base, -1.0 * gadget.levels));
}

double product_variance(const Shape& shape, double weight, double row_variance) {
  // Three transforms and a sum of products, in doubles, on uniform entries.
  // The masks' share of this error is multiplied by the key.
  const double transform = kTransformError * std::log2(shape.degree) * 0x1p-106 / 12 * (1 + weight);
  const double digits = shape.row_of(shape.inputs - 1, 0) * digit_variance(shape.gadget.base) +
                        shape.last.levels * digit_variance(shape.last.base);
  return shape.degree * digits * (row_variance + transform);
}

double decomposition_variance(const Shape& shape, double weight) {
  const double masks = weight * rounding_variance(shape.gadget);
  return shape.inputs < shape.outputs ? masks : masks + rounding_variance(shape.last);
}

double rotation_variance(const Shape& shape, size_t bits, double weight, double sigma) {
  const double product = product_variance(shape, weight, sigma * sigma);
  const double lost = decomposition_variance(shape, weight);
  // A pair or a block has three products, of which one multiplies by 1 three times in four; X^turn - 1
  // doubles each.
  const double step = shape.is_unrolled() ? 6 * product + 1.5 * lost : product + 0.5 * lost;
  return static_cast<double>(bits) / shape.step_bits * step;
}

double automorphism_variance(Ring ring, Gadget gadget, double weight, double sigma) {
  const Shape shape = mask_shape(ring, gadget);
  return product_variance(shape, weight, sigma * sigma) + decomposition_variance(shape, weight);
}

double key_switch_variance(const KeySwitchShape& shape, double weight, double sigma) {
  const double digits =
      static_cast<double>(shape.from) * shape.gadget.levels * digit_variance(shape.gadget.base);
  // A module key is summed in floats, whose rounding errors in the masks the output key multiplies.
  const double floats =
      shape.to.degree == 1 ? 0 : kFloatError * 0x1p-48 / 12 * static_cast<double>(shape.to.dimension()) / 2;
  return digits * (sigma * sigma + rounding_variance(0x1p-32) + floats) +
         weight * rounding_variance(shape.gadget);
}

double modulus_switch_variance(size_t dimension, size_t steps, Distribution key) {
  // The sum of the squares of the key's distances from its mean.
  const auto size = static_cast<double>(dimension);
  const double spread = key == Distribution::BlockBinary
                            ? size / 16 + static_cast<double>(most_block_weight(dimension)) / 2
                            : size / 4;
  return (spread + 1) * rounding_variance(1 / static_cast<double>(steps));
}

double log2_gaussian_tail(double margin, double variance) {
  const double x = margin / std::sqrt(2 * variance);
  if (x < 25) return std::log2(std::erfc(x));
  // Where erfc would underflow, its leading term is a close upper bound.
  return -x * x * std::numbers::log2e - std::log2(x / std::numbers::inv_sqrtpi);
}

// Integrates over the length of the vector of errors, in logarithms.
double log2_mixed_tail(double margin, double steady, double shared, unsigned errors) {
  if (shared <= 0) return log2_gaussian_tail(margin, steady);
  // The integrand peaks where the variance is margin * sqrt(shared / errors), or else near the usual length.
  const double scale = shared / errors;
  const double peak = std::sqrt(std::max(0.0, margin / std::sqrt(scale) - steady / scale));
  constexpr double kStep = 0.25;
  std::array<double, 80> terms;
  const double start = std::max(0.0, peak - kStep * terms.size() / 2);
  for (size_t i = 0; i < terms.size(); ++i) {
    const double length = start + kStep * (static_cast<double>(i) + 0.5);
    terms[i] = (errors - 1) * std::log2(length) - length * length / 2 * std::numbers::log2e +
               log2_gaussian_tail(margin, steady + scale * length * length);
  }
  const double largest = std::ranges::max(terms);
  double sum = 0;
  for (const double term : terms) sum += std::exp2(term - largest);
  return largest + std::log2(sum * kStep / std::tgamma(errors / 2.0)) + 1 - errors / 2.0;
}

}  // namespace lutra::runtime
