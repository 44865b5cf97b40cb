#include "assembler/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lutra::assembler {
namespace {

constexpr int64_t kLowestInteger = std::numeric_limits<int64_t>::min();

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
    if (value < -0x1p63 || value >= 0x1p63) fail("overflow");
    return Number::of_integer(static_cast<int64_t>(value));
  }

  int64_t shifted() const {
    if (b.bits < 0) fail("a negative shift count");
    const int64_t count = std::min<int64_t>(b.bits, 63);
    if (op == Operator::Right) return a.bits >> count;
    const int64_t result = a.bits << count;
    if (result >> count != a.bits || (b.bits > 63 && a.bits != 0)) fail("overflow");
    return result;
  }

  int64_t divided() const {
    if (b.bits == 0) fail("division by zero");
    if (op == Operator::Modulo) return b.bits == -1 ? 0 : a.bits % b.bits;
    if (a.bits == kLowestInteger && b.bits == -1) fail("overflow");
    return a.bits / b.bits;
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

  int64_t on_integers() const {
    int64_t result = 0;
    bool overflows = false;
    // clang-format off
    switch (op) {
      case Operator::Times:  overflows = __builtin_mul_overflow(a.bits, b.bits, &result); break;
      case Operator::Plus:   overflows = __builtin_add_overflow(a.bits, b.bits, &result); break;
      case Operator::Minus:  overflows = __builtin_sub_overflow(a.bits, b.bits, &result); break;
      case Operator::Divide: case Operator::Modulo: return divided();
      case Operator::Left:   case Operator::Right:  return shifted();
      case Operator::And:    return a.bits & b.bits;
      case Operator::Xor:    return a.bits ^ b.bits;
      case Operator::Or:     return a.bits | b.bits;
      case Operator::Min:    return std::min(a.bits, b.bits);
      case Operator::Max:    return std::max(a.bits, b.bits);
      default:               return compared(a.bits, b.bits);
    }
    // clang-format on
    if (overflows) fail("overflow");
    return result;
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

  Number negated() const {
    if (a.is_real) return Number::of_real(-a.real());
    if (a.bits == kLowestInteger) fail("overflow");
    return Number::of_integer(-a.bits);
  }

  Number unary() const {
    const double x = a.real();
    if ((op == Operator::Log || op == Operator::Log2) && x == 0) fail("no real result");
    // clang-format off
    switch (op) {
      case Operator::Negate:     return negated();
      case Operator::Complement: return Number::of_integer(~a.integer());
      case Operator::Not:        return Number::of_integer(!a.is_true());
      case Operator::Abs:        return x < 0 ? negated() : a;
      case Operator::Floor:      return a.is_real ? whole(std::floor(x)) : a;
      case Operator::Ceil:       return a.is_real ? whole(std::ceil(x)) : a;
      case Operator::Round:      return a.is_real ? whole(std::round(x)) : a;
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

}  // namespace

int64_t Number::integer() const {
  if (!is_real) return bits;
  throw ArithmeticError(fmt::format("{} is a double where an integer is needed; use round() or q()", text()));
}

std::string Number::text() const {
  if (!is_real) return std::to_string(bits);
  const std::string digits = fmt::format("{}", real());
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Number calculate(Operator op, Number a) { return Calculation{op, a, {}}.unary(); }

Number calculate(Operator op, Number a, Number b) {
  const Calculation calculation{op, a, b};
  if (a.is_real || b.is_real || op == Operator::Pow) return calculation.on_reals();
  return Number::of_integer(calculation.on_integers());
}

uint16_t to_raw(Number value, isa::Type type) {
  const int64_t raw = type == isa::Type::Q8_8 ? calculate(Operator::Q, value).bits : value.integer();
  const int64_t count = int64_t{1} << isa::width_of(type);
  const int64_t lowest = type == isa::Type::U8 || type == isa::Type::U16 ? 0 : -count / 2;
  if (raw >= lowest && raw < lowest + count) return static_cast<uint16_t>(raw & (count - 1));
  throw ArithmeticError(fmt::format("{} is outside the range of {} ({} to {})", value.text(), name_of(type),
                                    from_raw(lowest, type).text(),
                                    from_raw(lowest + count - 1, type).text()));
}

Number from_raw(uint16_t raw, isa::Type type) {
  switch (type) {
    case isa::Type::I8:
      return Number::of_integer(static_cast<int8_t>(raw));
    case isa::Type::I16:
      return Number::of_integer(static_cast<int16_t>(raw));
    case isa::Type::Q8_8:
      return Number::of_real(static_cast<int16_t>(raw) / 256.0);
    default:
      return Number::of_integer(raw);
  }
}

}  // namespace lutra::assembler
