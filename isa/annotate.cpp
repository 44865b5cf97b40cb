#include <fmt/core.h>

#include <algorithm>

#include "isa/object.h"

namespace lutra::isa {
namespace {

bool continues_a_character(char byte) { return (byte & 0xc0) == 0x80; }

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
    if (!continues_a_character(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return indent;
}

}  // namespace

std::string excerpt(std::string_view line, uint32_t column) {
  const size_t caret = std::min<size_t>(std::max(column, 1U) - 1, line.size());
  const size_t reach = line.size() > kMaxExcerptBytes ? kMaxExcerptBytes / 6 : line.size();
  size_t begin = caret - std::min(caret, reach);
  size_t end = std::min(line.size(), caret + reach);
  while (begin < caret && continues_a_character(line[begin])) ++begin;
  while (end > caret && end < line.size() && continues_a_character(line[end])) --end;
  const std::string before = fmt::format("{}{}", begin > 0 ? "..." : "", line.substr(begin, caret - begin));
  return fmt::format("{}{}{}\n{}^", before, line.substr(caret, end - caret), end < line.size() ? "..." : "",
                     indent_like(before));
}

std::string annotate(const Object& object, const Location& location, std::string_view severity,
                     std::string_view message) {
  if (location.file >= object.files.size()) return fmt::format("{}: {}", severity, message);
  const SourceFile& file = object.files[location.file];
  const std::string_view line = line_of(file.text, location.line);
  // With no column, it is about the whole line.
  const size_t column =
      location.column != 0 ? location.column : std::min(line.find_first_not_of(" \t"), line.size()) + 1;
  const std::string heading =
      fmt::format("{}:{}:{}: {}: {}", file.name, location.line, column, severity, message);
  return line.empty() ? heading : heading + '\n' + excerpt(line, column);
}

}  // namespace lutra::isa
