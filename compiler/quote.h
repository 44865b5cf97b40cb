#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace lutra::compiler {

/// A string literal in ASCII, which C and the assembler read alike.
inline std::string in_quotes(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      literal += {'\\', c};
    } else if (c == '\n') {
      literal += "\\n";
    } else {
      literal +=
          c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
  return literal + '"';
}

/// The text of the literal that clang's preprocessor wrote at the start of `line`.
inline std::string out_of_quotes(const std::string& line) {
  std::string text;
  for (size_t k = 1; k < line.size() && line[k] != '"'; ++k) {
    if (line[k] != '\\') {
      text += line[k];
    } else if (const char next = line[++k]; next >= '0' && next <= '3') {
      text += static_cast<char>(std::stoi(line.substr(k, 3), nullptr, 8));
      k += 2;
    } else {
      text += next == 'n' ? '\n' : next == 't' ? '\t' : next;
    }
  }
  return text;
}

}  // namespace lutra::compiler
