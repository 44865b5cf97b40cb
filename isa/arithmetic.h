#pragma once

#include <vector>

#include "isa/circuit.h"

/// The parts that recipes are made of, for any limb width.
namespace lutra::isa::arithmetic {

/// `options[control]`; there is an option, all of one width, for each value of `control`.
Bits choose(Circuit& circuit, const Bits& control, const std::vector<Bits>& options);

/// Whether any bit is set.
Bit any(Circuit& circuit, Bits bits);

/// `eq`, `ne`, `lt` or `lte`.
Bit compare(Circuit& circuit, Op op, const Bits& a, const Bits& b);

/// Adds up bits, each weighing 2^column, modulo 2^(the number of columns).
Bits sum(Circuit& circuit, std::vector<Bits> columns);

/// a + b + carry, as wide as a and b.
Bits add(Circuit& circuit, const Bits& a, const Bits& b, Bit carry = {});
Bits subtract(Circuit& circuit, const Bits& a, const Bits& b);
Bits negate_if(Circuit& circuit, Bit condition, const Bits& a);

/// The low `width` bits of the product.
Bits multiply(Circuit& circuit, const Bits& a, const Bits& b, size_t width, bool is_signed);

struct Division {
  Bits quotient;   ///< As wide as a; all ones if b is 0.
  Bits remainder;  ///< As wide as b; the low bits of a if b is 0.
};
Division divide(Circuit& circuit, const Bits& a, const Bits& b);

/// `shl`, `shr`, `sar`, `rol` or `ror`.
Bits shift(Circuit& circuit, Op op, Bits a, const Bits& count);

/// A table of any size, as a tree of those that fit.
Bits table_tree(Circuit& circuit, std::string_view name, Truth truth, size_t width);

}  // namespace lutra::isa::arithmetic
