#include "api/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "lutra/error.h"

namespace lutra {
namespace {

struct TypeInfo {
  std::string_view name;
  double scale;  ///< Raw steps in one unit.
  int lowest;
  int highest;
};

constexpr std::array<TypeInfo, 5> kTypes = {{
    {"u8", 1, 0, 255},
    {"i8", 1, -128, 127},
    {"u16", 1, 0, 65535},
    {"i16", 1, -32768, 32767},
    {"q8.8", 256, -32768, 32767},
}};

const TypeInfo& type_info(Type type) { return kTypes.at(static_cast<size_t>(type)); }

}  // namespace

std::string to_string(const Field& field) {
  return fmt::format("{} {}", name_of(field.type), api::element_name(field, field.length));
}

namespace api {

Field field_of(const isa::Variable& variable) {
  return {variable.name, variable.type, variable.is_array, variable.length, variable.notation};
}

std::vector<Field> fields_of(const isa::Object& object, bool (*wanted)(isa::Storage)) {
  std::vector<Field> fields;
  for (const isa::Variable& variable : object.variables) {
    if (wanted(variable.storage)) fields.push_back(field_of(variable));
  }
  return fields;
}

std::string element_name(const Field& field, size_t element) {
  return field.is_array ? fmt::format("{}[{}]", field.name, element) : field.name;
}

uint64_t encode(Type type, double number) {
  const TypeInfo& info = type_info(type);
  const double raw = std::round(number * info.scale);
  if (std::isnan(raw) || raw < info.lowest || raw > info.highest) {
    throw ValueError(fmt::format("{} is out of range for {} ({} to {})", number, info.name,
                                 info.lowest / info.scale, info.highest / info.scale));
  }
  if (info.scale == 1 && raw != number) {
    throw ValueError(fmt::format("{} is not a whole number, as {} needs", number, info.name));
  }
  return static_cast<int>(raw) & (info.highest - info.lowest);
}

double decode(Type type, uint64_t bits) {
  const TypeInfo& info = type_info(type);
  return (std::cmp_greater(bits, info.highest) ? static_cast<int64_t>(bits) + 2 * info.lowest
                                               : static_cast<int64_t>(bits)) /
         info.scale;
}

Value decode(Field field, std::span<const uint64_t> elements) {
  Value value{std::move(field)};
  for (const uint64_t bits : elements) value.elements.push_back(decode(value.field.type, bits));
  return value;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return lower;
}

std::string quote(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  std::string shown = "'";
  for (const unsigned char byte : text) {
    const bool starts_a_character = (byte & 0xc0) != 0x80;
    if (shown.size() > kMaxBytes + (starts_a_character ? 0 : 3)) return shown + "...'";
    shown += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, byte);
  }
  return shown + "'";
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
    if (lines.back().ends_with('\r')) lines.back().remove_suffix(1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace api
}  // namespace lutra
