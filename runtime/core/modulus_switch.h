#pragma once

#include <cstdint>
#include <span>

#include "runtime/core/ring.h"

namespace lutra::runtime {

/// Rounds an LWE ciphertext under a binary or block-binary key to multiples of `stride` modulo 2 `degree`,
/// and returns the body. The masks' rounding errors, times the key's mean, go into the body, so that only the
/// key's variance multiplies them. The body is rounded down, so that a phase in [0, 1/2) gives turns in [0,
/// degree).
uint32_t switch_modulus(std::span<const uint32_t> ciphertext, unsigned degree, unsigned stride,
                        uint32_t* turns, Distribution key = Distribution::Binary);

}  // namespace lutra::runtime
