#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include "isa/op.h"

namespace lutra::isa {

/// An instruction that computes a register from its operands, at given widths (8 or 16).
struct Signature {
  Op op = Op::Mov;
  uint8_t width = 8;                     ///< Of the result.
  std::array<uint8_t, 3> operands = {};  ///< In the order written (`csel`: c, a, b); 0 where there is none.

  auto operator<=>(const Signature&) const = default;
};

using Arguments = std::array<uint16_t, 3>;

/// What the instructions from `mov` to `sigmoid` mean on plain integers, zero-extended in and out.
uint16_t evaluate(const Signature& signature, const Arguments& arguments);

/// The comparison that a conditional branch makes: `Op::Lt` for `blt`; `Op::Eq` (with 0) for `bz`.
Op comparison_of(Op branch);

}  // namespace lutra::isa
