#pragma once

#include <span>

#include "runtime/amortized/parameters.h"

namespace lutra::runtime::amortized {

/// A secret polynomial s(Y) modulo Y^n + 1 with h nonzero coefficients, read from the highest down:
///   -(b - a s) = (...((b Y^gap[0] + value[0] a) Y^gap[1] + value[1] a)...) Y^gap[h].
/// The gaps add up to n, and Y^n = -1 gives the sign of b.
class SparseKey {
 public:
  /// Uniform among the keys of this shape: one with too wide a gap is drawn again.
  SparseKey(const SparseShape& shape, Sampler& sampler);

  std::span<const int8_t> coefficients() const { return coefficients_; }
  std::span<const uint32_t> gaps() const { return gaps_; }
  std::span<const int8_t> values() const { return values_; }

 private:
  void draw(const SparseShape& shape, Sampler& sampler);

  Guarded<int8_t> coefficients_;
  Guarded<uint32_t> gaps_;
  Guarded<int8_t> values_;
};

}  // namespace lutra::runtime::amortized
