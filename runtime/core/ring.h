#pragma once

#include <cstddef>
#include <cstdint>

namespace lutra::runtime {

/// The size of a GLWE ciphertext: `rank` masks and then a body, each a polynomial modulo X^degree + 1.
/// Its phase is the body minus the sum of mask times key.
struct Ring {
  unsigned rank = 0;    ///< k
  unsigned degree = 0;  ///< N, a power of two.

  constexpr unsigned polynomials() const { return rank + 1; }
  constexpr size_t dimension() const { return size_t{rank} * degree; }
  constexpr size_t words() const { return size_t{polynomials()} * degree; }
  constexpr bool operator==(const Ring&) const = default;
};

/// How a key's coefficients are drawn. Stored keys depend on the numbers.
enum class Distribution : uint8_t {
  Binary,
  Ternary,
  /// Each three are 000, 100, 010 or 001, all equally likely (Lee, Min, Seo and Song, ePrint 2023/958).
  BlockBinary,
};

inline constexpr unsigned kKeyBlock = 3;

/// The modulus switch's noise grows with a block-binary key's weight, so a key with more ones than this is
/// drawn again. From 864 coefficients on that is under one key in 25, and costs a tenth of a bit at most.
constexpr size_t most_block_weight(size_t dimension) { return dimension / 4 + dimension / 64; }

}  // namespace lutra::runtime
