#include "api/values/amount.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace lutra::api {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

/// The longer come first.
constexpr auto kCurrencies = std::to_array<std::string_view>(
    {"US$", "CA$", "AU$", "NZ$", "HK$", "R$",  "A$",  "C$",  "$",   "€",   "£",   "¥",   "￥",  "₹",   "₩",
     "₽",   "₺",   "₪",   "₫",   "₴",   "₦",   "₱",   "฿",   "zł",  "Kč",  "kr.", "kr",  "USD", "EUR", "GBP",
     "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "INR", "BRL", "MXN", "SEK", "NOK", "DKK", "PLN"});
/// A space, and the no-break, narrow no-break and thin ones.
constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "\u2009"});
constexpr auto kApostrophes = std::to_array<std::string_view>({"'", "\u2019"});
constexpr auto kMinuses = std::to_array<std::string_view>({"-", "\u2212"});

bool take_first(std::string_view& text, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find_if(choices, [&](std::string_view it) { return text.starts_with(it); });
  if (found != choices.end()) text.remove_prefix(found->size());
  return found != choices.end();
}

bool take_last(std::string_view& text, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find_if(choices, [&](std::string_view it) { return text.ends_with(it); });
  if (found != choices.end()) text.remove_suffix(found->size());
  return found != choices.end();
}

void take_spaces(std::string_view& text) {
  while (take_first(text, kSpaces) || take_last(text, kSpaces)) continue;
}

/// Groups have three digits or, as in India, two before the last three.
bool are_thousands(const std::vector<std::string_view>& groups) {
  if (groups.size() == 1) return true;
  const size_t middle = groups[1].size();
  if (groups[0].empty() || groups[0][0] == '0' || groups[0].size() > middle || groups.back().size() != 3)
    return false;
  return (middle == 2 || middle == 3) &&
         std::all_of(groups.begin() + 1, groups.end() - 1,
                     [&](std::string_view it) { return it.size() == middle; });
}

std::optional<std::string> read_with(std::string_view text, char decimal) {
  const std::array<std::string_view, 1> other = {decimal == '.' ? "," : "."};
  std::vector<std::string_view> groups;
  std::string plain;
  for (std::string_view first_mark;;) {
    groups.push_back(text.substr(0, text.find_first_not_of(kDecimalDigits)));
    plain += groups.back();
    text.remove_prefix(groups.back().size());
    const std::string_view before = text;
    if (!take_first(text, other) && !take_first(text, kSpaces) && !take_first(text, kApostrophes)) break;
    const std::string_view mark = before.substr(0, before.size() - text.size());
    if (groups.size() == 1) first_mark = mark;
    if (mark != first_mark) return std::nullopt;
  }
  if (!are_thousands(groups)) return std::nullopt;
  if (text.starts_with(decimal)) {
    const std::string_view fraction = text.substr(1, text.find_first_not_of(kDecimalDigits, 1) - 1);
    plain.append(".").append(fraction);
    text.remove_prefix(1 + fraction.size());
  }
  const bool is_exponent =
      text.find_first_of("eE") == 0 && text.find_first_not_of("+-0123456789", 1) == text.npos;
  if (plain.find_first_of(kDecimalDigits) == std::string::npos || (!text.empty() && !is_exponent))
    return std::nullopt;
  return plain.append(text);
}

}  // namespace

Amount::Amount(std::string_view cell) {
  int signs = 0;
  bool is_negative = false;
  const auto take_marks = [&] {
    take_spaces(cell);
    if (cell.size() > 2 && cell.starts_with('(') && cell.ends_with(')')) {
      cell = cell.substr(1, cell.size() - 2);
      is_negative = true;
    } else if (take_first(cell, kMinuses)) {
      is_negative = true;
    } else if (cell.starts_with('+')) {
      cell.remove_prefix(1);
    } else {
      return;
    }
    ++signs;
  };
  take_marks();
  take_spaces(cell);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  has_currency = !cell.empty() && ((!is_digit(cell.front()) && take_first(cell, kCurrencies)) ||
                                   (!is_digit(cell.back()) && take_last(cell, kCurrencies)));
  take_marks();
  take_spaces(cell);
  if (signs > 1) return;
  with_point = read_with(cell, '.');
  with_comma = read_with(cell, ',');
  for (std::optional<std::string>* reading : {&with_point, &with_comma}) {
    if (*reading && is_negative) (*reading)->insert(0, "-");
  }
}

}  // namespace lutra::api
