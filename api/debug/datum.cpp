#include "api/debug/datum.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "api/describe.h"
#include "api/fields.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

constexpr size_t kMaxShown = 200;

std::string own_text(const Datum& datum, size_t index) {
  const Datum::Item& item = datum.items[index];
  if (!datum.settings.empty() && !datum.settings[index].text.empty()) return datum.settings[index].text;
  if (!datum.field || item.type == Type::Char) return value_text(item.type, item.bits);
  return element_text(*datum.field, datum.first + index, item.bits);
}

std::string item_text(const Datum& datum, size_t index, char format) {
  const Datum::Item& item = datum.items[index];
  if (!item.is_known) return "<optimised out>";
  if (format == 0 || format == 's') return own_text(datum, index);
  const bool is_float = item.type == Type::F32 || item.type == Type::F64;
  if (datum.is_computed && is_float && format != 'f') throw Error("A whole number is needed.");
  // A plain number has no width, so its sign is its own.
  const unsigned width = width_of(item.type);
  const bool is_negative = datum.is_computed && item.type == Type::I64;
  const auto as_signed =
      datum.is_computed && !is_negative ? assembler::Integer{item.bits} : isa::as_signed(item.bits, width);
  const assembler::Integer bits = is_negative ? as_signed : item.bits;
  switch (format) {
    case 'x':
      return fmt::format("{:#x}", bits);
    case 'o':
      return fmt::format("{:#o}", bits);
    case 't':
      return fmt::format("{:b}", bits);
    case 'u':
      return fmt::format("{}", bits);
    case 'd':
      return fmt::format("{}", as_signed);
    case 'f':
      if (is_float || fraction_bits_of(item.type)) return value_text(item.type, item.bits);
      if (datum.is_computed || width == 8) return fmt::to_string(static_cast<double>(bits) / 256);
      return value_text(*fixed_point(width / 2, width / 2), item.bits);
    case 'c':
      return is_negative ? fmt::format("{}", bits) : value_text(Type::Char, item.bits);
    default:
      throw Error(fmt::format("Undefined output format {}.", quote(std::string(1, format))));
  }
}

std::string_view secrecy_word(bool is_secret) { return is_secret ? "secret" : "public"; }

std::string items_text(const Datum& datum, char format, bool marks_each) {
  const bool is_text = format == 0 && datum.field && datum.field->type == Type::Char &&
                       datum.items.size() > 1 && datum.items.size() <= item_length(*datum.field);
  if ((format == 's' && datum.settings.empty()) || is_text) {
    std::string text;
    for (const Datum::Item& item : datum.items) text += static_cast<char>(item.bits);
    return is_text ? isa::string_text(text.substr(0, text.find('\0')))
                   : quote(text.substr(0, text.find('\0')));
  }
  std::string text;
  for (size_t index = 0; index < datum.items.size(); ++index) {
    if (index == kMaxShown) return text + ", ...";
    text += !datum.settings.empty() ? datum.settings[index].before : index == 0 ? "" : ", ";
    text += item_text(datum, index, format);
    if (marks_each && datum.items[index].is_known)
      text += fmt::format(" ({})", secrecy_word(datum.items[index].is_secret));
  }
  return text + datum.after;
}

/// Which items are secret, as in "0-3, 5".
std::string secret_runs(const std::vector<Datum::Item>& items) {
  std::vector<std::string> runs;
  for (size_t first = 0; first < items.size() && runs.size() <= kMaxShown; ++first) {
    if (!items[first].is_secret) continue;
    size_t last = first;
    while (last + 1 < items.size() && items[last + 1].is_secret) ++last;
    runs.push_back(runs.size() == kMaxShown ? "..."
                   : last == first          ? fmt::to_string(first)
                                            : fmt::format("{}-{}", first, last));
    first = last;
  }
  return fmt::to_string(fmt::join(runs, ", "));
}

}  // namespace

Datum Datum::of(assembler::Number number, bool is_secret) {
  const Type type = number.is_real() ? Type::F64 : number.integer() < 0 ? Type::I64 : Type::U64;
  return {.items = {{number.bits, type, is_secret}}, .is_computed = true};
}

bool Datum::has_secret() const { return std::ranges::any_of(items, &Item::is_secret); }

assembler::Number Datum::number() const {
  if (items.size() != 1 || !after.empty())
    throw Error("An array needs an index here, and a structure a member.");
  if (!items[0].is_known) throw Error("The value has been optimised out here.");
  const assembler::Number plain = assembler::from_raw(items[0].bits, items[0].type);
  if (!field || (!field->notation.scale && !field->notation.element_scales.contains(first))) return plain;
  const std::string units = element_text(*field, first, items[0].bits);
  double nearest = 0;
  std::from_chars(units.data(), units.data() + units.size(), nearest);
  return assembler::Number::of_real(nearest);
}

std::string format_elements(const Datum& datum, char format) { return items_text(datum, format, false); }

std::string format_with_secrecy(const Datum& datum, char format) {
  if (std::ranges::none_of(datum.items, &Datum::Item::is_known)) return format_elements(datum, format);
  const bool is_mixed = datum.has_secret() && !std::ranges::all_of(datum.items, &Datum::Item::is_secret);
  if (is_mixed && !datum.settings.empty()) return items_text(datum, format, true);
  const std::string runs = is_mixed ? ": " + secret_runs(datum.items) : "";
  return fmt::format("{} ({}{})", format_elements(datum, format), secrecy_word(datum.has_secret()), runs);
}

}  // namespace lutra::api
