#pragma once

#include <array>
#include <optional>

#include "isa/meaning.h"
#include "sealed/builder.h"

namespace lutra::sealed {

/// The language's arithmetic, as bytecode on numbers of one or more cells.
class Arithmetic {
 public:
  explicit Arithmetic(Builder& builder) : to_(builder) {}

  /// An instruction that `has_meaning`. `d` may be one of its operands.
  void lower(const isa::Signature& signature, const Cells& d, const std::array<Cells, 3>& operands);

  /// For an instruction from `eq` to `sgte`.
  Condition compare(isa::Op op, const Cells& a, const Cells& b);
  Condition inverted(Condition condition);
  Condition is_zero(const Cells& a) { return equal(a, constant_cells(0, a.size())); }

  /// `operation` is `Add` or `Sub`. Where it goes to `overflow`, `d` may be only partly written.
  void add(Operation operation, const Cells& d, const Cells& a, const Cells& b,
           std::optional<Label> overflow = {});

  /// Has `write` fill `d`, by way of scratch cells if `d` has several and shares a cell with `read`.
  void apart(const Cells& d, const Cells& read, const std::function<void(const Cells&)>& write);

 private:
  Condition equal(const Cells& a, const Cells& b);
  Condition less(const Cells& a, const Cells& b, bool is_signed);
  Condition is_negative(const Cells& a) { return less({a.back()}, constant_cells(0, 1), true); }

  void select(const Cells& d, const Condition& condition, const Cells& yes, const Cells& no);
  void set_flag(const Cells& d, const Condition& condition);
  void bitwise(Operation operation, const Cells& d, const Cells& a, const Cells& b);
  void negate_if(const Cells& d, const Condition& condition, const Cells& a);
  void count_bits(isa::Op op, const Cells& d, const Cells& a);
  void saturate_signed(Operation operation, const Cells& d, const Cells& a, const Cells& b);
  void multiply(const Cells& d, const Cells& a, const Cells& b, size_t first, bool is_signed);
  void multiply_long(const Cells& product, const Cells& a, const Cells& b);
  void multiply_scaled(const Cells& d, const Cells& a, const Cells& b, const Cells& count);
  void divide(const Cells& d, const Cells& a, const Cells& b, bool wants_quotient);
  void divide_signed(const Cells& d, const Cells& a, const Cells& b, bool wants_quotient);
  void shift(isa::Op op, const Cells& d, const Cells& a, const Cells& count);
  void shift_long(isa::Op op, const Cells& d, const Cells& a, Cell count);
  void shift_word(Operation operation, const Cells& d, const Cells& a, Cell count);
  void rotate_word(const Cells& d, const Cells& a, Cell count);
  void funnel(Operation operation, Cell d, Cell own, Cell other, Cell count);

  Builder& to_;
};

}  // namespace lutra::sealed
