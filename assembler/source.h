#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lutra::assembler {

struct Expansion;
struct Source;

/// A stretch of a file, as one expansion of it saw it.
struct Place {
  const Source* source = nullptr;
  uint32_t offset = 0;
  uint32_t length = 0;
  const Expansion* expansion = nullptr;  ///< Null at the top level of the main file.
};

/// The directives that give a file its shape. They are paired before anything is expanded, so that
/// passing over a block costs nothing.
enum class Block : uint8_t { None, If, Else, Endif, Rept, Endr, Macro, Endm };
inline constexpr std::array<std::string_view, 8> kBlockNames = {"",      ".if",   ".else",  ".endif",
                                                                ".rept", ".endr", ".macro", ".endm"};

/// A statement and its labels, with any continuation lines. A block directive stands without labels.
struct Line {
  const Source* source = nullptr;
  uint32_t begin = 0;  ///< Into `Source::code`.
  uint32_t end = 0;
  uint32_t number = 0;
  uint32_t column = 0;
  uint32_t partner = 0;  ///< The index of the line that ends this block or arm.
  Block block = Block::None;

  std::string_view text() const;
};

struct Source {
  std::string name;
  std::optional<std::filesystem::path> folder;  ///< None for a bundled file.
  uint32_t index = 0;                           ///< Into `Object::files`.
  std::string text;                             ///< UTF-8, with no byte-order mark and plain newlines.
  std::string code;                             ///< `text` with its comments blanked.
  std::vector<Line> lines;                      ///< Those that are not empty.
};

inline std::string_view Line::text() const {
  return std::string_view(source->code).substr(begin, end - begin);
}

/// Fills `text`, `code` and `lines`. Throws a fatal `SourceError` for a wrong encoding or unpaired blocks.
void scan(Source& source, std::string_view bytes, const Expansion* inclusion);

/// The block directive spelled `directive`, in any letter case.
Block block_of(std::string_view directive);

/// Where the string or character that opens at `start` closes; if it does not, where its line ends.
size_t closing_quote(std::string_view text, size_t start);

constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace lutra::assembler
