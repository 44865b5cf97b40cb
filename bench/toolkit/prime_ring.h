#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "bench/toolkit/benches.h"

/// Polynomials modulo X^2048 + 1 and a 54-bit prime, and their number-theoretic transform. It is scalar,
/// since AVX2 has no 64-bit product.
namespace lutra::runtime::toolkit::prime {

using Wide = unsigned __int128;
using Polynomial = std::array<uint64_t, kPaperDegree>;

inline constexpr unsigned kModulusBits = 54;
inline constexpr uint64_t kModulus = (uint64_t{1} << kModulusBits) - 19 * 2 * kPaperDegree + 1;

/// `value` is below twice the `bound`.
constexpr uint64_t below(uint64_t value, uint64_t bound = kModulus) { return std::min(value, value - bound); }
constexpr uint64_t plus(uint64_t a, uint64_t b) { return below(a + b); }
constexpr uint64_t minus(uint64_t a, uint64_t b) { return below(a + kModulus - b); }
constexpr uint64_t times(uint64_t a, uint64_t b) { return Wide{a} * b % kModulus; }
constexpr uint64_t from_signed(int64_t value) { return below(value + kModulus); }
constexpr int64_t to_signed(uint64_t value) { return value > kModulus / 2 ? value - kModulus : value; }

constexpr uint64_t power(uint64_t base, uint64_t exponent) {
  if (exponent == 0) return 1;
  return times(exponent % 2 == 1 ? base : 1, power(times(base, base), exponent / 2));
}
constexpr uint64_t reciprocal(uint64_t value) { return power(value, kModulus - 2); }

/// A constant factor with its quotient, for Shoup's product, which is below twice the modulus.
struct Factor {
  constexpr explicit Factor(uint64_t of = 0) : value(of), quotient((Wide{of} << 64) / kModulus) {}
  constexpr uint64_t operator()(uint64_t x) const {
    return x * value - static_cast<uint64_t>(Wide{x} * quotient >> 64) * kModulus;
  }

  uint64_t value;
  uint64_t quotient;
};

/// Keys are stored times 2^64, which Montgomery's reduction takes off a whole sum of products.
inline constexpr Factor kToMontgomery((Wide{1} << 64) % kModulus);
inline constexpr Factor kOverDegree(reciprocal(kPaperDegree));

inline uint64_t from_montgomery(Wide sum) {
  constexpr uint64_t kInverse = [] {
    uint64_t inverse = 1;
    for (int i = 0; i < 6; ++i) inverse *= 2 - kModulus * inverse;
    return inverse;
  }();
  const uint64_t multiple = static_cast<uint64_t>(sum) * kInverse;
  return static_cast<uint64_t>(sum >> 64) + kModulus - static_cast<uint64_t>(Wide{multiple} * kModulus >> 64);
}

/// Harvey's butterflies, which reduce only as far as they must.
class Transform {
 public:
  Transform() {
    uint64_t root = 1;
    for (uint64_t base = 2; power(root, kPaperDegree) != kModulus - 1; ++base) {
      root = power(base, (kModulus - 1) / (2 * kPaperDegree));
    }
    for (unsigned i = 0, reversed = 0; i < kPaperDegree; ++i) {
      roots_[i] = Factor(power(root, reversed));
      inverse_roots_[i] = Factor(power(root, 2 * kPaperDegree - reversed));
      reversed ^= kPaperDegree - (kPaperDegree / 2 >> std::countr_one(i));
    }
  }

  /// Leaves values below four times the modulus.
  void forward(Polynomial& x) const {
    for (unsigned blocks = 1, half = kPaperDegree / 2; half > 0; blocks *= 2, half /= 2) {
      for (unsigned block = 0; block < blocks; ++block) {
        const Factor root = roots_[blocks + block];
        for (uint64_t *at = &x[2 * block * half], *end = at + half; at != end; ++at) {
          const uint64_t left = below(*at, 2 * kModulus);
          const uint64_t right = root(at[half]);
          *at = left + right;
          at[half] = left + 2 * kModulus - right;
        }
      }
    }
  }

  /// Takes values below twice the modulus.
  void inverse(Polynomial& x) const {
    for (unsigned blocks = kPaperDegree / 2, half = 1; blocks > 0; blocks /= 2, half *= 2) {
      for (unsigned block = 0; block < blocks; ++block) {
        const Factor root = inverse_roots_[blocks + block];
        for (uint64_t *at = &x[2 * block * half], *end = at + half; at != end; ++at) {
          const uint64_t left = *at;
          *at = below(left + at[half], 2 * kModulus);
          at[half] = root(left + 2 * kModulus - at[half]);
        }
      }
    }
    for (uint64_t& value : x) value = below(kOverDegree(value));
  }

 private:
  std::array<Factor, kPaperDegree> roots_;
  std::array<Factor, kPaperDegree> inverse_roots_;
};

/// X^turn times in(X^odd).
inline Polynomial moved(const Polynomial& in, unsigned turn, unsigned odd = 1) {
  Polynomial out;
  for (unsigned from = 0, to = turn; from < kPaperDegree; ++from, to += odd) {
    out[to % kPaperDegree] = (to & kPaperDegree) != 0 ? minus(0, in[from]) : in[from];
  }
  return out;
}

}  // namespace lutra::runtime::toolkit::prime
