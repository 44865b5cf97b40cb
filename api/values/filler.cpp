#include "api/values/filler.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "api/fields.h"
#include "api/values/element.h"

namespace lutra::api {
namespace {

constexpr std::string_view kHexPrefix = "hex:";
constexpr std::string_view kTextPrefix = "text:";

/// Characters have no prefix. But this is longer than any text that fits, so it can mean only one thing.
bool is_hex_of(std::string_view text, uint64_t bytes) {
  return text.starts_with(kHexPrefix) && text.size() == kHexPrefix.size() + 2 * bytes;
}

/// Takes an item of a list, which may be in quotes, with a backslash before a quote or a backslash.
std::optional<std::string> take_list_item(std::string_view& text) {
  if (!text.starts_with('"')) {
    const std::string_view item = text.substr(0, text.find_first_of(",]"));
    text.remove_prefix(item.size());
    return std::string(trim(item));
  }
  std::string item;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') {
      text = trim(text.substr(at + 1));
      return item;
    }
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    item += text[at];
  }
  return std::nullopt;
}

bool take_mark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text = trim(text.substr(1));
  return true;
}

}  // namespace

Filler::Filler(const Binder& binder, const Slice& slice, Assignment& assignment)
    : binder_(binder),
      slice_(slice),
      field_(binder.field_at(slice)),
      assignment_(assignment),
      first_(slice.first + assignment.row * slice.stride),
      // Rows past the end of a column's array are only counted.
      is_wanted_(binder.takes(slice) && first_ < field_.length),
      item_length_(std::min(item_length(field_), slice.count)) {}

void Filler::put(uint64_t bits) {
  if (added_ < slice_.count) binder_.put(slice_.variable, first_ + added_, bits, assignment_);
  ++added_;
}

void Filler::add(const Element& element) {
  if (!is_wanted_) return;
  const auto* text = std::get_if<std::string>(&element);
  const auto* number = std::get_if<double>(&element);
  if (added_ >= slice_.count) {
    added_ += text != nullptr ? item_length_ : 1;
    return;
  }
  if (std::holds_alternative<std::monostate>(element)) return add_gap("null marks a gap");
  if (number != nullptr && std::isnan(*number) && (!is_float(field_.type) || has_stand_in()))
    return add_gap("NaN marks a gap");
  // One character may be given by its code too.
  const bool is_code =
      text != nullptr && item_length_ == 1 && text->size() > 1 && text->find_first_of("-0123456789") == 0;
  if (field_.type == Type::Char && text != nullptr && !is_code) return add_characters(*text);
  Encoded encoded;
  try {
    encoded = encode(field_, first_ + added_, element);
  } catch (const BadValue& error) {
    refuse_element(error.what());
  }
  if (encoded.was_clamped) ++assignment_.clamped[slice_.variable];
  put(encoded.bits);
}

void Filler::add_all(std::string_view text) {
  if (!is_wanted_) return;
  if (field_.type == Type::Char) {
    if (is_hex_of(text, slice_.count)) return add_hex(text.substr(kHexPrefix.size()), slice_.count);
    return slice_.count == item_length_ ? add(std::string(text)) : add_list(trim(text));
  }
  if (slice_.count == 1 && label_named(field_, text) != nullptr) return add(std::string(text));
  if (text.starts_with(kTextPrefix)) return add_bytes(text.substr(kTextPrefix.size()));
  text = trim(text);
  if (text.starts_with(kHexPrefix)) return add_hex(text.substr(kHexPrefix.size()), slice_.count);
  add_list(text);
}

bool Filler::has_stand_in() const {
  return is_wanted_ && added_ < slice_.count && binder_.stand_in(slice_.variable, first_ + added_);
}

void Filler::add_gap(std::string_view cause) {
  // A table cannot tell an empty text from a missing one.
  if (!has_stand_in() && field_.type != Type::Char) refuse_element(cause, true);
  for (uint32_t left = item_length_; left > 0 && added_ < slice_.count; --left)
    put(binder_.stand_in(slice_.variable, first_ + added_).value_or(0));
}

void Filler::add_gaps(std::string_view cause) {
  while (is_wanted_ && added_ < slice_.count) add_gap(cause);
}

void Filler::add_characters(std::string_view text) {
  if (is_hex_of(text, item_length_)) return add_hex(text.substr(kHexPrefix.size()), item_length_);
  if (text.size() > item_length_)
    refuse_element(fmt::format("the text has {} bytes, but only {} fit", text.size(), item_length_));
  for (size_t at = 0; at < item_length_; ++at) put(at < text.size() ? static_cast<uint8_t>(text[at]) : 0);
}

void Filler::add_bytes(std::string_view text) {
  if (text.size() > slice_.count)
    refuse(fmt::format("the text has {} bytes, but only {} fit", text.size(), slice_.count));
  const bool is_integer =
      !fraction_bits_of(field_.type) && !is_float(field_.type) && field_.type != Type::Bool;
  for (size_t at = 0; at < slice_.count; ++at) {
    const uint64_t byte = at < text.size() ? static_cast<uint8_t>(text[at]) : 0;
    is_integer ? put(byte) : add(byte);
  }
}

void Filler::add_hex(std::string_view digits, uint64_t count) {
  const size_t each = 2 * bytes_per_element(field_.type);
  if (digits.size() != each * count)
    refuse(fmt::format("expected {} hex digits, but got {}", each * count, digits.size()));
  for (size_t start = 0; start < digits.size(); start += each) {
    const std::string_view part = digits.substr(start, each);
    uint64_t bits = 0;
    if (std::from_chars(part.begin(), part.end(), bits, 16).ptr != part.end())
      refuse(quote(part) + " is not hexadecimal");
    field_.type == Type::Bool ? add(bits) : put(bits);
  }
}

void Filler::add_list(std::string_view text) {
  constexpr std::string_view kMalformed = "the brackets, quotes and commas of its list do not match";
  std::vector<uint64_t> starts;
  do {
    while (take_mark(text, '[')) starts.push_back(added_);
    std::optional<std::string> item = take_list_item(text);
    if (!item) refuse(kMalformed);
    add(std::move(*item));
    for (; !starts.empty() && take_mark(text, ']'); starts.pop_back()) {
      if (starts.size() > 1 || !text.empty() || starts.back() > 0) check_group(starts.back());
    }
  } while (take_mark(text, ','));
  if (!text.empty() || !starts.empty()) refuse(kMalformed);
}

/// A list within a list must be a whole row, or a whole block of rows.
void Filler::check_group(uint64_t start) const {
  uint64_t size = field_.length;
  for (const Dimension& dimension : dimensions_of(field_)) {
    if (added_ - start == size && start % size == 0) return;
    size /= dimension.length;
  }
  refuse(fmt::format("its nested lists do not fit the shape of {}", declared_name(field_)));
}

void Filler::finish() {
  if (!is_wanted_) return;
  if (field_.type == Type::Char && slice_.count == item_length_) {
    while (added_ < slice_.count) put(0);
  }
  if (added_ == slice_.count) return;
  const uint64_t unit = added_ % item_length_ == 0 ? item_length_ : 1;
  refuse(fmt::format("expected {} value{}, but got {}", slice_.count / unit, slice_.count == unit ? "" : "s",
                     added_ / unit));
}

void Filler::refuse(std::string_view cause, bool is_gap) const {
  throw BadValue(fmt::format("{}: {}", slice_.name, cause), is_gap);
}

void Filler::refuse_element(std::string_view cause, bool is_gap) const {
  if (slice_.count == item_length_) refuse(cause, is_gap);
  refuse(fmt::format("element {}: {}", added_ / item_length_, cause), is_gap);
}

}  // namespace lutra::api
