#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/ntt.h"

/// The wide ring: one polynomial under a ternary key, with so little noise that new noise can drown it.
/// Ciphertexts are 64-bit words on the torus. The bootstrap's key needs more bits than that, and lies modulo
/// q, the product of two primes. Stored keys depend on every constant here.
namespace lutra::runtime::trustees {

inline constexpr unsigned kWideDegree = 4096;

/// Just below 2^56, so that seven random bytes are a uniform residue to within 2^-37.
inline constexpr std::array<uint64_t, 2> kWidePrimes = {0xfffffffffba001, 0xfffffffffb4001};
inline constexpr unsigned kResidueBytes = 7;
inline constexpr unsigned kWideModulusBits = 8 * kResidueBytes * kWidePrimes.size();

/// The deviation of the key's noise on the unit torus: the security line at this dimension, rounded up.
inline constexpr double kWideLog2Sigma = -99.29;

/// A word is exactly two digits, so decomposing it loses nothing.
inline constexpr unsigned kWideLevels = 2;
inline constexpr unsigned kWideDigitBits = 32;

inline constexpr uint64_t kQuarterTurn = uint64_t{1} << 62;

using WidePolynomial = std::array<uint64_t, kWideDegree>;

struct WideLeaf {
  WidePolynomial mask;
  WidePolynomial body;
};

/// Where a rotated leaf holds a digit's low and high bit, each as -1/4 for 0 and 1/4 for 1.
inline constexpr std::array<unsigned, 2> kBitCoefficients = {kWideDegree / 2, 0};

/// A word for the low bit of a digit, and one for the high.
using WordPair = std::array<uint64_t, 2>;

/// A rotated leaf without the rest of its body.
struct WideDigit {
  WidePolynomial mask;
  WordPair bodies;
};

WideDigit digit_of(const WideLeaf& leaf);

/// One coefficient of `mask` times `key`, modulo 2^64.
uint64_t product_at(const WidePolynomial& mask, std::span<const uint64_t> key, unsigned coefficient);

/// The ring modulo one of its primes.
class WidePrime {
 public:
  explicit WidePrime(size_t index);

  const Modulus& modulus() const { return modulus_; }
  const Ntt& ntt() const { return ntt_; }

  /// q / 2^32 for level 0, and q / 2^64 for level 1.
  uint64_t weight(unsigned level) const;

  /// `value` / 2^64, below the prime plus the high word of `value` (Montgomery).
  uint64_t shrink(Wide value) const {
    const uint64_t multiple = static_cast<uint64_t>(value) * inverse_;
    return static_cast<uint64_t>(value >> 64) + modulus_.value() -
           static_cast<uint64_t>(Wide{multiple} * modulus_.value() >> 64);
  }

  /// One entry of the transform of X^turn - 1, times the 2^128 that two shrinks take out.
  uint64_t binomial(uint32_t turn, size_t entry) const {
    return binomials_[turn * exponents_[entry] % (2 * kWideDegree)];
  }

  /// What a residue adds to its number's place on the torus, in units of 2^-128.
  Wide on_torus(uint64_t residue) const { return residue * fraction_; }

 private:
  Modulus modulus_;
  Ntt ntt_;
  uint64_t inverse_;  ///< Of the prime, modulo 2^64.
  Wide fraction_ = 0;
  std::vector<uint32_t> exponents_;
  std::vector<uint64_t> binomials_;
};

/// Made on first use.
const std::array<WidePrime, kWidePrimes.size()>& wide_primes();

}  // namespace lutra::runtime::trustees
