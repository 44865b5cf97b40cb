#include "runtime/toolkit/search.h"

#include "runtime/core/variance.h"

namespace lutra::runtime::toolkit {
namespace {

// With AVX2, for polynomials of 1024 coefficients. A transform includes taking the digits, or adding the
// result.
constexpr double kTransformSeconds = 0.85e-6;
constexpr double kMultiplySeconds = 0.13e-6;
/// What reading a key from memory adds. A rotation hides most of it behind the transforms.
constexpr double kHiddenByteSeconds = 0.025e-9;
constexpr double kByteSeconds = 0.07e-9;
/// A module key stays in the cache, but its digits need transforms.
constexpr double kModuleByteSeconds = 0.08e-9;

}  // namespace

double product_seconds(const Shape& shape) {
  const double transforms = (shape.digits() + shape.outputs) * std::log2(shape.degree) / 10;
  const double products = (shape.rows() + (shape.is_unrolled() ? 3 : 0)) * shape.outputs;
  return shape.degree / 1024.0 * (transforms * kTransformSeconds + products * kMultiplySeconds);
}

double rotation_seconds(const Shape& shape, size_t bits, unsigned batch) {
  const double steps = static_cast<double>(bits) / shape.step_bits;
  return steps * (product_seconds(shape) + shape.words() * sizeof(double) * kHiddenByteSeconds / batch);
}

double key_switch_seconds(const KeySwitchShape& shape) {
  const double byte = shape.to.degree == 1 ? kByteSeconds : kModuleByteSeconds;
  return shape.rows() * shape.to.words() * sizeof(uint32_t) * byte;
}

double least_log2_sigma(size_t dimension, unsigned word_bits) {
  return std::ceil(100 * secure_log2_sigma(dimension, word_bits)) / 100;
}

}  // namespace lutra::runtime::toolkit
