#include "assembler/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lutra::assembler {
namespace {

/// An operation with its arguments, so that a failure can name them.
struct Calculation {
  Operator op;
  Number a;
  Number b;

  [[noreturn]] void fail(std::string_view problem) const {
    const std::string_view name = kOperatorNames.at(static_cast<size_t>(op));
    if (op < Operator::Min)
      throw ArithmeticError(fmt::format("{} in {} {} {}", problem, a.text(), name, b.text()));
    throw ArithmeticError(
        fmt::format("{} in {}({}{})", problem, name, a.text(), is_binary(op) ? ", " + b.text() : ""));
  }

  Number finite(double value) const {
    if (!std::isfinite(value)) fail(std::isnan(value) ? "no real result" : "overflow");
    return Number::of_real(value);
  }

  Number whole(double value) const {
    if (std::isnan(value) || value < -0x1p63 || value >= 0x1p64) fail("overflow");
    return Number::of_integer(static_cast<Integer>(value));
  }

  Number fitted(Integer value) const {
    if (value < kLowestInteger || value > kHighestInteger) fail("overflow");
    return Number::of_integer(value);
  }

  /// Flipping the bits of a u64 that is no i64 gives a u64.
  static Integer flipped(Integer value) { return value < kLowestInteger ? value & kHighestInteger : value; }

  Integer multiplied(Integer x, Integer y) const {
    Integer product = 0;
    if (__builtin_mul_overflow(x, y, &product)) fail("overflow");
    return product;
  }

  Integer shifted(Integer x, Integer count) const {
    if (count < 0) fail("a negative shift count");
    const auto most = static_cast<unsigned>(std::min<Integer>(count, 64));
    return op == Operator::Right ? x >> most : multiplied(x, Integer{1} << most);
  }

  Integer divided(Integer x, Integer y) const {
    if (y == 0) fail("division by zero");
    return op == Operator::Modulo ? x % y : x / y;
  }

  template <class Value>
  bool compared(Value x, Value y) const {
    // clang-format off
    switch (op) {
      case Operator::Less:         return x < y;
      case Operator::LessEqual:    return x <= y;
      case Operator::Greater:      return x > y;
      case Operator::GreaterEqual: return x >= y;
      case Operator::Equal:        return x == y;
      default:                     return x != y;
    }
    // clang-format on
  }

  Integer on_integers() const {
    const Integer x = a.integer();
    const Integer y = b.integer();
    // clang-format off
    switch (op) {
      case Operator::Times:  return multiplied(x, y);
      case Operator::Plus:   return x + y;
      case Operator::Minus:  return x - y;
      case Operator::Divide: case Operator::Modulo: return divided(x, y);
      case Operator::Left:   case Operator::Right:  return shifted(x, y);
      case Operator::And:    return x & y;
      case Operator::Xor:    return flipped(x ^ y);
      case Operator::Or:     return x | y;
      case Operator::Min:    return std::min(x, y);
      case Operator::Max:    return std::max(x, y);
      default:               return compared(x, y);
    }
    // clang-format on
  }

  Number on_reals() const {
    const double x = a.real();
    const double y = b.real();
    if (op >= Operator::Less && op <= Operator::NotEqual) return Number::of_integer(compared(x, y));
    // clang-format off
    switch (op) {
      case Operator::Times:  return finite(x * y);
      case Operator::Plus:   return finite(x + y);
      case Operator::Minus:  return finite(x - y);
      case Operator::Divide: if (y == 0) fail("division by zero");
                             return finite(x / y);
      case Operator::Min:    return finite(std::min(x, y));
      case Operator::Max:    return finite(std::max(x, y));
      case Operator::Pow:    return finite(std::pow(x, y));
      default:               fail("a double where an integer is needed");
    }
    // clang-format on
  }

  Number negated() const { return a.is_real() ? Number::of_real(-a.real()) : fitted(-a.integer()); }

  Number unary() const {
    const double x = a.real();
    if ((op == Operator::Log || op == Operator::Log2) && x == 0) fail("no real result");
    // clang-format off
    switch (op) {
      case Operator::Negate:     return negated();
      case Operator::Complement: return Number::of_integer(flipped(~a.integer()));
      case Operator::Not:        return Number::of_integer(!a.is_true());
      case Operator::Abs:        return x < 0 ? negated() : a;
      case Operator::Floor:      return a.is_real() ? whole(std::floor(x)) : a;
      case Operator::Ceil:       return a.is_real() ? whole(std::ceil(x)) : a;
      case Operator::Round:      return a.is_real() ? whole(std::round(x)) : a;
      case Operator::Q:          return whole(std::round(256 * x));
      case Operator::Sqrt:       return finite(std::sqrt(x));
      case Operator::Exp:        return finite(std::exp(x));
      case Operator::Log:        return finite(std::log(x));
      case Operator::Log2:       return finite(std::log2(x));
      case Operator::Sin:        return finite(std::sin(x));
      case Operator::Cos:        return finite(std::cos(x));
      default:                   return finite(std::tanh(x));
    }
    // clang-format on
  }
};

[[noreturn]] void refuse_for(Type type, Number value, Number lowest, Number highest) {
  throw ArithmeticError(fmt::format("{} is outside the range of {} ({} to {})", value.text(), name_of(type),
                                    lowest.text(), highest.text()));
}

uint64_t raw_float(Number value) {
  constexpr double kHighest = std::numeric_limits<float>::max();
  const auto rounded =
      value.is_real() ? static_cast<float>(value.real()) : static_cast<float>(value.integer());
  if (!std::isfinite(rounded))
    refuse_for(Type::F32, value, Number::of_real(-kHighest), Number::of_real(kHighest));
  return std::bit_cast<uint32_t>(rounded);
}

/// `value` in steps of 2^-`fraction_bits`. One that no type could hold stays so, but does not overflow.
Integer steps_in(Number value, unsigned fraction_bits) {
  constexpr double kFar = 0x1p65;
  const double steps = std::round(std::ldexp(value.real(), static_cast<int>(fraction_bits)));
  if (value.is_real() || std::abs(steps) > kFar) return static_cast<Integer>(std::clamp(steps, -kFar, kFar));
  return value.integer() * (Integer{1} << fraction_bits);
}

}  // namespace

Integer Number::integer() const {
  if (!is_real()) return kind == Kind::Negative ? Integer{static_cast<int64_t>(bits)} : Integer{bits};
  throw ArithmeticError(fmt::format("{} is a double where an integer is needed; use round() or q()", text()));
}

double Number::real() const {
  if (is_real()) return std::bit_cast<double>(bits);
  return kind == Kind::Negative ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
}

std::string Number::text() const {
  if (!is_real()) return fmt::format("{}", integer());
  const std::string digits = fmt::format("{}", real());
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

Number calculate(Operator op, Number a) { return Calculation{op, a, {}}.unary(); }

Number calculate(Operator op, Number a, Number b) {
  const Calculation calculation{op, a, b};
  if (a.is_real() || b.is_real() || op == Operator::Pow) return calculation.on_reals();
  return calculation.fitted(calculation.on_integers());
}

uint64_t to_raw(Number value, isa::Type type) {
  if (type == Type::F32) return raw_float(value);
  if (type == Type::F64) return std::bit_cast<uint64_t>(value.real());
  const std::optional<unsigned> fraction_bits = fraction_bits_of(type);
  const Integer raw = fraction_bits ? steps_in(value, *fraction_bits) : value.integer();
  const uint64_t ones = isa::all_ones(type == Type::Bool ? 1 : width_of(type));
  const Integer lowest = is_signed(type) ? -Integer{ones / 2} - 1 : 0;
  if (raw >= lowest && raw <= lowest + ones) return static_cast<uint64_t>(raw) & ones;
  refuse_for(type, value, from_raw(static_cast<uint64_t>(lowest), type),
             from_raw(static_cast<uint64_t>(lowest + ones), type));
}

Number from_raw(uint64_t raw, isa::Type type) {
  if (type == Type::F32) return Number::of_real(std::bit_cast<float>(static_cast<uint32_t>(raw)));
  if (type == Type::F64) return Number::of_real(std::bit_cast<double>(raw));
  if (type == Type::Bool) return Number::of_integer(raw != 0);
  if (!is_signed(type)) return Number::of_integer(raw);
  const int64_t steps = isa::as_signed(raw, width_of(type));
  const std::optional<unsigned> fraction_bits = fraction_bits_of(type);
  if (!fraction_bits) return Number::of_integer(steps);
  return Number::of_real(std::ldexp(static_cast<double>(steps), -static_cast<int>(*fraction_bits)));
}

}  // namespace lutra::assembler
