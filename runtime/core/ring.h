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

/// How a key's coefficients are drawn: uniformly from {0, 1} or from {-1, 0, 1}.
enum class Distribution : uint8_t { Binary, Ternary };

}  // namespace lutra::runtime
