#pragma once

#include <algorithm>
#include <cstdint>

namespace lutra::runtime {

__extension__ using Wide = unsigned __int128;

/// A constant with its share of 2^64, which makes a product by it three multiplications (Shoup).
struct Factor {
  uint64_t value = 0;
  uint64_t quotient = 0;
};

/// `value` less `bound` if it is at least that. It compiles to no branch.
inline uint64_t fold(uint64_t value, uint64_t bound) { return std::min(value, value - bound); }

/// `value` times `factor` modulo `modulus`, in [0, 2 modulus), for any `value`.
inline uint64_t lazy_product(uint64_t value, Factor factor, uint64_t modulus) {
  return value * factor.value - static_cast<uint64_t>(Wide{value} * factor.quotient >> 64) * modulus;
}

/// Arithmetic modulo an odd number below 2^62. Results are in [0, value()).
class Modulus {
 public:
  explicit Modulus(uint64_t value)
      : value_(value), one_(factor(1)), wrap_(factor(static_cast<uint64_t>((Wide{1} << 64) % value))) {}

  uint64_t value() const { return value_; }
  Factor factor(uint64_t residue) const {
    return {residue, static_cast<uint64_t>((Wide{residue} << 64) / value_)};
  }

  uint64_t add(uint64_t a, uint64_t b) const { return fold(a + b, value_); }
  uint64_t subtract(uint64_t a, uint64_t b) const { return fold(a + value_ - b, value_); }
  uint64_t multiply(uint64_t a, Factor b) const { return fold(lazy_product(a, b, value_), value_); }
  uint64_t multiply(uint64_t a, uint64_t b) const { return reduce_wide(Wide{a} * b); }

  uint64_t reduce(uint64_t word) const { return multiply(word, {1, one_.quotient}); }
  uint64_t reduce_wide(Wide wide) const {
    const uint64_t high = lazy_product(static_cast<uint64_t>(wide >> 64), wrap_, value_);
    const uint64_t low = lazy_product(static_cast<uint64_t>(wide), {1, one_.quotient}, value_);
    return fold(fold(high + low, 2 * value_), value_);
  }

  /// For an integer smaller in size than the modulus.
  uint64_t from_signed(int64_t integer) const { return fold(integer + value_, value_); }

  /// The representative nearest to zero.
  int64_t centre(uint64_t residue) const {
    return static_cast<int64_t>(residue > value_ / 2 ? residue - value_ : residue);
  }

  uint64_t power(uint64_t base, uint64_t exponent) const {
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = multiply(base, base)) {
      if (exponent % 2 == 1) result = multiply(result, base);
    }
    return result;
  }

  /// For a prime modulus.
  uint64_t inverse(uint64_t residue) const { return power(residue, value_ - 2); }

 private:
  uint64_t value_;
  Factor one_;
  Factor wrap_;  ///< 2^64
};

}  // namespace lutra::runtime
