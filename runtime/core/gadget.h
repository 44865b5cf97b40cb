#pragma once

#include <cstdint>

namespace lutra::runtime {

/// Splits a torus value into `levels` balanced digits. Level 0 is the most significant, of weight 1 / base.
/// The base may be any integer, which lets a search balance rounding against key noise closely.
struct Gadget {
  uint32_t base = 0;
  uint32_t levels = 0;

  /// The usual notation, log2(base) x levels.
  static constexpr Gadget bits(unsigned log2_base, unsigned levels) { return {1U << log2_base, levels}; }

  /// The weight of `level` in units of 2^-64.
  constexpr uint64_t weight(unsigned level) const {
    uint64_t value = (0 - uint64_t{base}) / base + 1;  // 2^64 / base
    for (unsigned i = 0; i < level; ++i) value /= base;
    return value;
  }

  constexpr bool operator==(const Gadget&) const = default;
};

}  // namespace lutra::runtime
