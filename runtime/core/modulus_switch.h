#pragma once

#include <cstdint>
#include <span>

namespace lutra::runtime {

/// Rounds an LWE ciphertext under a binary key to multiples of `stride` modulo 2 `degree`, and returns the
/// body. Half of the masks' rounding errors go into the body, which halves the variance that this adds. The
/// body is rounded down, so that a phase in [0, 1/2) gives turns in [0, degree).
uint32_t switch_modulus(std::span<const uint32_t> ciphertext, unsigned degree, unsigned stride,
                        uint32_t* turns);

}  // namespace lutra::runtime
