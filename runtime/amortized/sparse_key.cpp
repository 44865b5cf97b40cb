#include "runtime/amortized/sparse_key.h"

#include <algorithm>
#include <stdexcept>

namespace lutra::runtime::amortized {
namespace {

int8_t nonzero_value(const SparseShape& shape, Sampler& sampler) {
  if (shape.kind == KeyKind::Binary) return 1;
  const auto size = static_cast<int>(1 + sampler.uniform() % shape.magnitude);
  return static_cast<int8_t>(sampler.uniform() % 2 == 0 ? size : -size);
}

}  // namespace

SparseKey::SparseKey(const SparseShape& shape, Sampler& sampler)
    : coefficients_(shape.degree), gaps_(shape.weight + 1), values_(shape.weight) {
  const uint32_t widest = (1U << shape.gap_bits) - 1;
  if (shape.weight > shape.degree || widest >= shape.degree || gaps_.size() * widest < shape.degree) {
    throw std::invalid_argument("no sparse key has this shape");
  }
  draw(shape, sampler);
  while (std::ranges::max(gaps_) > widest) draw(shape, sampler);
}

void SparseKey::draw(const SparseShape& shape, Sampler& sampler) {
  std::ranges::fill(coefficients_, 0);
  for (uint32_t placed = 0; placed < shape.weight;) {
    int8_t& coefficient = coefficients_[sampler.uniform() % shape.degree];
    if (coefficient != 0) continue;
    coefficient = nonzero_value(shape, sampler);
    ++placed;
  }
  uint32_t previous = shape.degree;
  for (uint32_t position = shape.degree, step = 0; position-- > 0;) {
    if (coefficients_[position] == 0) continue;
    gaps_[step] = previous - position;
    values_[step++] = coefficients_[position];
    previous = position;
  }
  gaps_[shape.weight] = previous;
}

}  // namespace lutra::runtime::amortized
