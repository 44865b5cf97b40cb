#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>

#include "isa/op.h"

namespace lutra::isa {

/// Of registers and elements, in bits.
inline constexpr std::array<uint8_t, 4> kWidths = {8, 16, 32, 64};

constexpr bool is_width(unsigned bits) { return bits == 8 || bits == 16 || bits == 32 || bits == 64; }
/// The lowest `bits` bits set, for 0 to 64.
constexpr uint64_t all_ones(unsigned bits) { return bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1; }
/// The lowest `width` bits as a signed number, for 1 to 64.
constexpr int64_t as_signed(uint64_t bits, unsigned width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

/// An instruction that computes a register from its operands, at given widths.
struct Signature {
  Op op = Op::Mov;
  uint8_t width = 8;                     ///< Of the result.
  std::array<uint8_t, 3> operands = {};  ///< In the order written (`csel`: c, a, b); 0 where there is none.

  auto operator<=>(const Signature&) const = default;
};

using Arguments = std::array<uint64_t, 3>;

/// What an instruction that `has_meaning` gives on plain integers, zero-extended in and out.
uint64_t evaluate(const Signature& signature, const Arguments& arguments);
/// The same for many cases at once. Each operand that the signature has points to `results.size()` values.
void evaluate_each(const Signature& signature, std::span<uint64_t> results,
                   const std::array<const uint64_t*, 3>& operands);

/// The comparison that a conditional branch makes: `Op::Lt` for `blt`; `Op::Eq` (with 0) for `bz`.
Op comparison_of(Op branch);
/// The comparison that holds just when the given one does not: `Op::Gte` for `Op::Lt`.
Op negation_of(Op comparison);
/// The same comparison with its operands exchanged: `Op::Gt` for `Op::Lt`.
Op mirror_of(Op comparison);

}  // namespace lutra::isa
