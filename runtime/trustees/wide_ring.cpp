#include "runtime/trustees/wide_ring.h"

namespace lutra::runtime::trustees {
namespace {

/// Each of Newton's steps doubles the bits that are right, and an odd number is its own inverse modulo 8.
uint64_t inverse_of_word(uint64_t odd) {
  uint64_t inverse = odd;
  for (unsigned bits = 3; bits < 64; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

/// `numerator` / `denominator`, which is below 1, in units of 2^-128.
Wide long_fraction(uint64_t numerator, uint64_t denominator) {
  const Wide shifted = Wide{numerator} << 64;
  return (shifted / denominator) << 64 | ((shifted % denominator) << 64) / denominator;
}

}  // namespace

WideDigit digit_of(const WideLeaf& leaf) {
  return {leaf.mask, {leaf.body[kBitCoefficients[0]], leaf.body[kBitCoefficients[1]]}};
}

uint64_t product_at(const WidePolynomial& mask, std::span<const uint64_t> key, unsigned coefficient) {
  uint64_t sum = 0;
  for (unsigned j = 0; j <= coefficient; ++j) sum += mask[coefficient - j] * key[j];
  for (unsigned j = coefficient + 1; j < kWideDegree; ++j)
    sum -= mask[kWideDegree + coefficient - j] * key[j];
  return sum;
}

WidePrime::WidePrime(size_t index)
    : modulus_(kWidePrimes.at(index)),
      ntt_(modulus_, kWideDegree),
      inverse_(inverse_of_word(modulus_.value())),
      exponents_(entry_exponents(kWideDegree)) {
  // By the Chinese remainder theorem, x / q is the sum of (x / the other prime) / this prime, modulo 1.
  fraction_ = long_fraction(modulus_.inverse(modulus_.reduce(kWidePrimes.at(1 - index))), modulus_.value());
  uint64_t power = 1;
  const uint64_t scale = modulus_.power(2, 128);
  for (unsigned exponent = 0; exponent < 2 * kWideDegree; ++exponent) {
    binomials_.push_back(modulus_.multiply(modulus_.subtract(power, 1), scale));
    power = modulus_.multiply(power, ntt_.root());
  }
}

uint64_t WidePrime::weight(unsigned level) const {
  return modulus_.reduce_wide(Wide{kWidePrimes[0]} * kWidePrimes[1] >> (kWideDigitBits * (level + 1)));
}

const std::array<WidePrime, kWidePrimes.size()>& wide_primes() {
  static const std::array primes = {WidePrime(0), WidePrime(1)};
  return primes;
}

}  // namespace lutra::runtime::trustees
