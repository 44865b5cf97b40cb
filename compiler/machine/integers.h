#pragma once

#include <stdexcept>

#include "compiler/machine/builder.h"

/// Integers of any number of bits, as bit-fields, packed structures and __int128 need them.
namespace lutra::compiler {

/// What the machine cannot do. It becomes a `refuse`, so it matters only if it is reached.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The narrowest register that holds so many bits.
unsigned register_width(unsigned bits);
/// Runs of 64 bits from `offset`, and then what is left.
std::vector<Piece> limbs_of(unsigned bits, uint64_t offset = 0);

/// The bits `wanted` of a whole whose `pieces` have these `values`, with zeros where it has none.
Value extract(Builder& builder, const Values& values, const std::vector<Piece>& pieces, Piece wanted);
Values extract(Builder& builder, const Values& values, const std::vector<Piece>& pieces,
               const std::vector<Piece>& wanted);

/// Operations on integers of one size. Each is a register for each limb, with zeros above its bits.
class Integers {
 public:
  Integers(Builder& builder, unsigned bits) : builder_(builder), bits_(bits) {}

  Values apply(Op op, const Values& a, const Values& b) const;
  Value compare(Op op, const Values& a, const Values& b) const;
  Values convert(const Values& a, unsigned bits, bool is_signed) const;
  /// The limbs of the wrapped sum, difference or product, and then whether it overflowed.
  Values apply_checked(Op op, bool is_signed, const Values& a, const Values& b) const;
  /// Reverses the order of its groups of `group` bits.
  Value reverse(Value a, unsigned group) const;

 private:
  Value masked(Value top) const;
  Value sign_filled(Value top) const;
  Values add_limbs(Op op, const Values& a, const Values& b) const;
  Values shift_limbs(Op op, const Values& a, Value count) const;
  Values multiply_limbs(const Values& a, const Values& b) const;

  Builder& builder_;
  unsigned bits_;
};

}  // namespace lutra::compiler
