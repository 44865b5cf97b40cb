#include "api/values/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "api/fields.h"
#include "api/values/element.h"
#include "api/values/filler.h"

namespace lutra::api {
namespace {

bool marks_gap(std::string_view text) {
  constexpr auto kMarks = std::to_array<std::string_view>({"", "na", "n/a", "#n/a", "nan", "?", "null"});
  return text.size() <= 4 && std::ranges::count(kMarks, to_lower(text)) > 0;
}

[[noreturn]] void refuse_ambiguous(const std::string& name, std::string_view cell) {
  throw ValueError(fmt::format(
      "{}: {} may hold a thousands separator or a decimal mark; say which with --decimal . or --decimal ,",
      name, quote(cell)));
}

}  // namespace

void CellReader::bind(const Slice& slice, std::string_view cell, Assignment& assignment) {
  if (!binder_.takes(slice)) return;
  const Field& field = binder_.field_at(slice);
  const std::string_view text = trim(cell);
  const bool is_label = label_named(field, text) != nullptr;
  // These are what we print, and so read back, unless the user has said what stands in for a gap.
  const bool is_own = field.type == Type::Char || (is_float(field.type) && text == "nan");
  Filler filler(binder_, slice, assignment);
  if (!is_label && marks_gap(text) && (!is_own || filler.has_stand_in())) {
    filler.add_gaps(text.empty() ? "the cell is empty"
                                 : quote(text) + " is not a plain number, but marks a gap");
  } else if (is_label || is_own || slice.count > 1 || cell.starts_with("text:") || text.starts_with("hex:") ||
             text.starts_with('[')) {
    filler.add_all(cell);
  } else {
    filler.add(plain_number(slice, text));
  }
  filler.finish();
}

std::string CellReader::plain_number(const Slice& slice, std::string_view cell) {
  if (cell.find_first_not_of("0123456789") == std::string_view::npos) return std::string(cell);
  const Amount amount(cell);
  if (!amount.with_point && !amount.with_comma) return std::string(cell);
  const char decimal = binder_.options().decimal;
  if (decimal == 0) return choose_reading(slice, cell, amount);
  if (const std::optional<std::string>& reading = decimal == '.' ? amount.with_point : amount.with_comma)
    return *reading;
  throw BadValue(
      fmt::format("{}: {} is not a number whose decimal mark is '{}'", slice.name, quote(cell), decimal));
}

std::string CellReader::choose_reading(const Slice& slice, std::string_view cell, const Amount& amount) {
  if (!amount.with_comma || amount.with_point == amount.with_comma) return amount.with_point.value();
  if (!amount.with_point) {
    has_decimal_comma_ = true;
    if (!first_open_point_.empty())
      refuse_ambiguous("beside this decimal comma, an earlier cell", first_open_point_);
    return *amount.with_comma;
  }
  const Field& field = binder_.field_at(slice);
  const bool has_point = cell.find('.') != std::string_view::npos;
  // A thousand does not fit in this type, and between commas a decimal comma is unlikely.
  if (field.type == Type::Q8_8 && scale_of(field, slice.first) == nullptr && (has_point || separator_ != ','))
    return has_point ? *amount.with_point : *amount.with_comma;
  if (!has_point || amount.has_currency || has_decimal_comma_ || !has_fractions(field, slice.first))
    refuse_ambiguous(slice.name, cell);
  if (first_open_point_.empty()) first_open_point_ = cell;
  return *amount.with_point;
}

bool needs_apostrophe(std::string_view text) {
  const size_t start = text.find_first_not_of('\'');
  return start != std::string_view::npos && text.find_first_of("=+-@\t\r", start) == start;
}

}  // namespace lutra::api
