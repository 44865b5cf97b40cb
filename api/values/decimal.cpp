#include "api/values/decimal.h"

#include <fmt/format.h>
#include <llvm/ADT/APInt.h>
#include <llvm/ADT/SmallString.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace lutra::api {
namespace {

using llvm::APInt;

constexpr unsigned kMostStepBits = 100;
constexpr WideInteger kMostSteps = WideInteger{1} << kMostStepBits;

/// ± digits × 10^exponent.
struct Decimal {
  bool is_negative = false;
  std::string digits;  ///< With no zero at either end, so empty for zero.
  int64_t exponent = 0;

  int64_t magnitude() const { return exponent + std::ssize(digits); }
};

template <class Number, class... Base>
bool is_all_of(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end();
}

/// Removes a sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// Cuts a number down to what can matter beside doubles and 64 bits, so that the work on it is bounded.
void tidy(Decimal& number) {
  constexpr int64_t kReach = 420;
  constexpr size_t kMostDigits = 2 * kReach;
  std::string& digits = number.digits;
  digits.erase(0, digits.find_first_not_of('0'));
  const size_t zeros = digits.size() - (digits.find_last_not_of('0') + 1);
  const size_t kept = std::min(digits.size() - zeros, kMostDigits);
  const bool loses_digits = kept < digits.size() - zeros;
  number.exponent += std::ssize(digits) - static_cast<int64_t>(kept);
  digits.resize(kept);
  if (loses_digits) digits.back() = '1';
  if (digits.empty()) {
    number = {};
  } else if (std::abs(number.magnitude()) > kReach) {
    number = {number.is_negative, "1", std::clamp(number.magnitude(), -kReach, kReach)};
  }
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  Decimal number{take_sign(text)};
  const char base = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (base == 'x' || base == 'b') {
    uint64_t whole = 0;
    if (!is_all_of(text.substr(2), whole, base == 'x' ? 16 : 2)) return std::nullopt;
    number.digits = fmt::to_string(whole);
    text = {};
  } else {
    number.digits = take_digits(text);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      const std::string_view fraction = take_digits(text);
      number.digits += fraction;
      number.exponent = -std::ssize(fraction);
    }
  }
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const int sign = take_sign(text) ? -1 : 1;
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    int32_t exponent = 0;
    number.exponent += sign * int64_t{is_all_of(digits, exponent) ? exponent : INT32_MAX};
  }
  if (number.digits.empty() || !text.empty()) return std::nullopt;
  tidy(number);
  return number;
}

Decimal shortest_decimal(double number) { return parse_decimal(fmt::to_string(number)).value(); }

/// Three decimals as whole multiples of one power of ten, with room for products by 2^64 and 10^64.
struct Aligned {
  Aligned(const Decimal& given, const Scale& scale) {
    const Decimal given_step = shortest_decimal(scale.step);
    const Decimal given_offset = shortest_decimal(scale.offset);
    exponent = std::min({given.exponent, given_step.exponent, given_offset.exponent});
    const int64_t digits =
        std::max({given.magnitude(), given_step.magnitude(), given_offset.magnitude()}) - exponent;
    width = 4 * digits + 320;
    number = whole(given);
    step = whole(given_step);
    offset = whole(given_offset);
  }

  APInt whole(const Decimal& decimal) const {
    const APInt size(width, "0" + decimal.digits + std::string(decimal.exponent - exponent, '0'), 10);
    return decimal.is_negative ? -size : size;
  }

  int64_t exponent;
  unsigned width;
  APInt number, step, offset;
};

Steps exact_steps(const Decimal& number, const Unit& unit) {
  const Aligned all(number, unit.scale);
  const APInt distance = (all.number - all.offset) << unit.fraction_bits;
  APInt count;
  APInt rest;
  APInt::udivrem(distance.abs(), all.step.abs(), count, rest);
  if ((rest << 1).uge(all.step.abs())) ++count;
  const WideInteger size = count.getActiveBits() > kMostStepBits
                               ? kMostSteps
                               : WideInteger{count.getRawData()[1]} << 64 | count.getRawData()[0];
  return {distance.isNegative() == all.step.isNegative() ? size : -size, rest == 0};
}

/// Floating point decides nearly every number, unless it lies too near the middle of two steps.
std::optional<Steps> quick_steps(double number, const Unit& unit) {
  const auto [step, offset] = unit.scale;
  const double factor = std::ldexp(1.0, static_cast<int>(unit.fraction_bits));
  const double steps = (number - offset) / step * factor;
  const double error = 0x1p-50 * (std::abs(number) + std::abs(offset)) / std::abs(step) * factor;
  const double nearest = std::round(steps);
  if (std::isnormal(step) && std::abs(steps - nearest) + error < 0.499)
    return Steps{static_cast<int64_t>(nearest)};
  return std::nullopt;
}

std::string with_point(std::string_view whole, int64_t exponent) {
  if (whole == "0") return "0";
  const std::string sign = take_sign(whole) ? "-" : "";
  if (exponent >= 0) return sign + std::string(whole) + std::string(exponent, '0');
  std::string text = fmt::format("{:0>{}}", whole, 1 - exponent);
  text.insert(text.size() + exponent, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return sign + text;
}

}  // namespace

std::optional<Steps> steps_in(std::string_view text, const Unit& unit) {
  if (int64_t whole = 0; unit.is_one() && is_all_of(text, whole)) return Steps{whole};
  if (double near = 0; !unit.is_one() && is_all_of(text, near)) {
    if (const std::optional<Steps> steps = quick_steps(near, unit)) return steps;
  }
  const std::optional<Decimal> number = parse_decimal(text);
  if (!number) return std::nullopt;
  return exact_steps(*number, unit);
}

Steps steps_in(double number, const Unit& unit) {
  if (std::isinf(number)) return {(number < 0) == (unit.scale.step < 0) ? kMostSteps : -kMostSteps};
  if (unit.scale != Scale()) {
    const std::optional<Steps> steps = quick_steps(number, unit);
    return steps ? *steps : exact_steps(shortest_decimal(number), unit);
  }
  constexpr auto kMost = static_cast<double>(kMostSteps);
  const double steps = std::clamp(std::ldexp(number, static_cast<int>(unit.fraction_bits)), -kMost, kMost);
  return {static_cast<WideInteger>(std::round(steps)), std::round(steps) == steps};
}

std::string decimal_text(WideInteger steps, const Unit& unit) {
  // Dividing by 2^n is multiplying by 5^n and moving the point.
  const int64_t places = unit.fraction_bits;
  constexpr int64_t kMostPlacesInWideInteger = 26;
  if (unit.scale == Scale() && places <= kMostPlacesInWideInteger) {
    for (int64_t place = 0; place < places; ++place) steps *= 5;
    return with_point(fmt::to_string(steps), -places);
  }
  const Aligned all({}, unit.scale);
  APInt whole = all.step * APInt(all.width, fmt::to_string(steps), 10) + (all.offset << places);
  for (int64_t place = 0; place < places; ++place) whole *= 5;
  llvm::SmallString<64> digits;
  whole.toStringSigned(digits);
  return with_point({digits.data(), digits.size()}, all.exponent - places);
}

}  // namespace lutra::api
