#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "isa/object.h"

namespace lutra::assembler {

/// Holds every i64 and every u64, and what one operation makes of two of them.
using Integer = __int128;

inline constexpr Integer kLowestInteger = INT64_MIN, kHighestInteger = UINT64_MAX;

/// The value of an expression: an integer from -2^63 to 2^64 - 1, or a double.
struct Number {
  enum class Kind : uint8_t { Natural, Negative, Real };
  uint64_t bits = 0;
  Kind kind = Kind::Natural;

  static Number of_integer(Integer value) {
    return {static_cast<uint64_t>(value), value < 0 ? Kind::Negative : Kind::Natural};
  }
  static Number of_real(double value) { return {std::bit_cast<uint64_t>(value), Kind::Real}; }

  bool is_real() const { return kind == Kind::Real; }
  /// Throws `ArithmeticError` for a double.
  Integer integer() const;
  double real() const;
  bool is_true() const { return is_real() ? real() != 0 : bits != 0; }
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
uint64_t to_raw(Number value, isa::Type type);
Number from_raw(uint64_t raw, isa::Type type);

}  // namespace lutra::assembler
