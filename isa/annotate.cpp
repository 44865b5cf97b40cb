#include <fmt/core.h>

#include <algorithm>

#include "isa/object.h"

namespace lutra::isa {
namespace {

constexpr size_t kMaxExcerptBytes = 400;

/// Counts from 1. A line past the end is empty.
std::string_view line_of(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Blanks that take as much room on a terminal as `prefix` does.
std::string indent_like(std::string_view prefix) {
  std::string indent;
  for (const char byte : prefix) {
    const bool continues_a_character = (byte & 0xc0) == 0x80;
    if (!continues_a_character) indent += byte == '\t' ? '\t' : ' ';
  }
  return indent;
}

}  // namespace

std::string annotate(const Object& object, const Location& location, std::string_view severity,
                     std::string_view message) {
  if (location.file >= object.files.size()) return fmt::format("{}: {}", severity, message);
  const SourceFile& file = object.files[location.file];
  std::string heading =
      fmt::format("{}:{}:{}: {}: {}", file.name, location.line, location.column, severity, message);
  const std::string_view line = line_of(file.text, location.line);
  if (line.empty() || line.size() > kMaxExcerptBytes) return heading;
  return fmt::format("{}\n{}\n{}^", heading, line,
                     indent_like(line.substr(0, std::max(location.column, 1U) - 1)));
}

}  // namespace lutra::isa
