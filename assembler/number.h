#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "isa/object.h"

namespace lutra::assembler {

/// The value of an expression: a 64-bit integer or a finite double.
struct Number {
  int64_t bits = 0;
  bool is_real = false;

  static Number of_integer(int64_t value) { return {value, false}; }
  static Number of_real(double value) { return {std::bit_cast<int64_t>(value), true}; }

  /// Throws `ArithmeticError` for a double.
  int64_t integer() const;
  double real() const { return is_real ? std::bit_cast<double>(bits) : static_cast<double>(bits); }
  bool is_true() const { return is_real ? real() != 0 : bits != 0; }
  std::string text() const;
};

/// Says what went wrong; the caller knows where.
struct ArithmeticError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// clang-format off
enum class Operator : uint8_t {
  Times, Divide, Modulo, Plus, Minus, Left, Right, Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  And, Xor, Or, Min, Max, Pow,
  Negate, Complement, Not, Abs, Floor, Ceil, Round, Q, Sqrt, Exp, Log, Log2, Sin, Cos, Tanh,
};
inline constexpr auto kOperatorNames = std::to_array<std::string_view>({
  "*", "/", "%", "+", "-", "<<", ">>", "<", "<=", ">", ">=", "==", "!=",
  "&", "^", "|", "min", "max", "pow",
  "-", "~", "!", "abs", "floor", "ceil", "round", "q", "sqrt", "exp", "log", "log2", "sin", "cos", "tanh",
});
// clang-format on

constexpr bool is_binary(Operator op) { return op <= Operator::Pow; }

Number calculate(Operator op, Number a);
Number calculate(Operator op, Number a, Number b);

/// The bits that hold `value` in `type`. Throws `ArithmeticError` if there are none.
uint16_t to_raw(Number value, isa::Type type);
Number from_raw(uint16_t raw, isa::Type type);

}  // namespace lutra::assembler
