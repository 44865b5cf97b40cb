#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace lutra::runtime::lhe {

inline constexpr unsigned kDegree = 1024;    ///< N
inline constexpr unsigned kPolynomials = 3;  ///< k + 1, the body last.
inline constexpr unsigned kSelectorLevels = 4;

/// The body needs only half the levels, since the key does not multiply its errors.
inline constexpr unsigned kSelectorRows = (kPolynomials - 1) * kSelectorLevels + kSelectorLevels / 2;

/// A digit is two bits in Gray code, in one coefficient, at an odd number of eighths of the torus:
/// `low` picks 1/8 or 3/8, and `high` negates it.
constexpr uint8_t digit_eighths(unsigned high, unsigned low) { return high ? 7 - 2 * low : 1 + 2 * low; }

/// A page is a polynomial that holds 256 bytes: bits 2j and 2j + 1 of byte i are the digit at i + 256 j.
inline constexpr unsigned kPageBytes = kDegree / 4;

/// A public polynomial, in eighths of the torus (0 to 7).
using Plain = std::array<uint8_t, kDegree>;

/// A GLWE ciphertext under the ring key. Coefficients are real numbers modulo 1.
struct alignas(64) Leaf {
  std::array<double, kPolynomials * kDegree> coefficients;
};

/// A GGSW ciphertext of one bit, in the Fourier order of the SIMD target in use.
struct alignas(64) Selector {
  std::array<double, size_t{kSelectorRows} * kPolynomials * kDegree> spectra;
};

/// X^turn times a leaf or a public polynomial; exactly one is set. A turn of N negates; turn < 2N.
struct Term {
  const Leaf* leaf = nullptr;
  const Plain* plain = nullptr;
  unsigned turn = 0;
};

}  // namespace lutra::runtime::lhe
