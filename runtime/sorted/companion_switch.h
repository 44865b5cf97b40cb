#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace lutra::runtime::sorted {

/// An LWE ciphertext modulo 2 eta N.
struct Turns {
  unsigned extension = 1;  ///< Eta.
  std::vector<uint32_t> masks;
  uint32_t body = 0;
  double variance = 0;  ///< What the switch added, on the unit torus, over the choice of the key.
};

/// After the steps whose turns have fewer trailing zeros, only the accumulators at multiples of this matter.
constexpr unsigned spacing_of(uint32_t turn, unsigned extension) {
  return 1U << std::countr_zero(turn | extension);
}

/// The centred modulus switch of a ciphertext under a binary key, with companions.
///
/// Each mask starts at its nearest turn. Masks then move to neighbours with more trailing zeros, those first
/// that save the most CMuxes for their added variance, for as long as the whole stays within `budget`.
/// The errors are public, so the budget holds for this very ciphertext. A budget of zero moves nothing.
/// The body is rounded down, so that a phase in [0, 1/2) gives a rotation in [0, eta N).
Turns companion_switch(std::span<const uint32_t> ciphertext, unsigned degree, unsigned extension,
                       double budget);

}  // namespace lutra::runtime::sorted
