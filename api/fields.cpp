#include "api/fields.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <array>

namespace lutra {
namespace {

/// Puts each index after the part of the name that it belongs to.
std::string with_indexes(std::string_view name, std::span<const Dimension> indexes) {
  std::string text;
  auto index = indexes.begin();
  for (size_t part = 0, start = 0; start <= name.size(); ++part) {
    const size_t end = std::min(name.find('.', start), name.size());
    text.append(part > 0 ? "." : "").append(name.substr(start, end - start));
    for (; index != indexes.end() && index->part == part; ++index) text += fmt::format("[{}]", index->length);
    start = end + 1;
  }
  return text;
}

}  // namespace

std::string to_string(const Field& field) {
  return fmt::format("{} {}", name_of(field.type), api::declared_name(field));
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

std::vector<Dimension> dimensions_of(const Field& field) {
  if (!field.is_array || !field.notation.dimensions.empty()) return field.notation.dimensions;
  return {{field.length, static_cast<uint32_t>(std::ranges::count(field.name, '.'))}};
}

uint32_t item_length(const Field& field) {
  if (field.type != Type::Char || !field.is_array) return 1;
  const Dimension last = dimensions_of(field).back();
  return last.part == std::ranges::count(field.name, '.') ? last.length : 1;
}

std::string element_name(const Field& field, size_t element, size_t indexes) {
  std::vector<Dimension> place = dimensions_of(field);
  for (size_t index = place.size(); index-- > 0;) {
    const uint32_t length = place[index].length;
    place[index].length = index > 0 ? element % length : element;
    element /= length;
  }
  return with_indexes(field.name, std::span(place).first(std::min(indexes, place.size())));
}

std::string declared_name(const Field& field) { return with_indexes(field.name, dimensions_of(field)); }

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

std::string fold_case(std::string_view text) {
  std::string folded;
  const auto* next = reinterpret_cast<const llvm::UTF8*>(text.data());
  for (const llvm::UTF8* end = next + text.size(); next < end;) {
    const llvm::UTF8* start = next;
    llvm::UTF32 character = 0;
    if (llvm::convertUTF8Sequence(&next, end, &character, llvm::strictConversion) != llvm::conversionOK) {
      folded += static_cast<char>(*start);
      next = start + 1;
      continue;
    }
    std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes = {};
    char* last = bytes.data();
    llvm::ConvertCodePointToUTF8(llvm::sys::unicode::foldCharSimple(static_cast<int>(character)), last);
    folded.append(bytes.data(), last);
  }
  return folded;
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
