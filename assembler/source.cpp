#include "assembler/source.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <utility>

#include "assembler/diagnostics.h"
#include "isa/object.h"

namespace lutra::assembler {
namespace {

std::string_view spelling_of(Block block) { return kBlockNames.at(static_cast<size_t>(block)); }

Block closer_of(Block opener) {
  if (opener == Block::Rept) return Block::Endr;
  return opener == Block::Macro ? Block::Endm : Block::Endif;
}

std::string with_plain_newlines(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() + 1);
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.substr(i, 2) != "\r\n") text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

void blank_comments(std::string& code) {
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i] == '"' || code[i] == '\'') {
      i = closing_quote(code, i);
    } else if (code[i] == ';' || (code[i] == '/' && code[i + 1] == '/')) {
      for (; code[i] != '\n'; ++i) code[i] = ' ';
    }
  }
}

/// Where a line's labels end. They may still hold `\name`, `\@` and `\()`.
size_t end_of_labels(std::string_view text) {
  size_t end = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool joins_names = text[i] == '.' && i > end && !is_blank(text[i - 1]);
    if (text[i] == ':') {
      end = i + 1;
    } else if (!joins_names && !isa::is_name_part(text[i]) &&
               std::string_view(" \t\\@()").find(text[i]) == text.npos) {
      break;
    }
  }
  return end;
}

class Scanner {
 public:
  Scanner(Source& source, const Expansion* inclusion) : source_(source), inclusion_(inclusion) {}

  void decode(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ||
        (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0))) {
      fail(0, "the file is UTF-16; save it as UTF-8");
    }
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
    std::string& text = source_.text = with_plain_newlines(bytes);
    const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
    const auto* stop = start;
    llvm::isLegalUTF8String(&stop, start + std::min(text.size(), text.find('\0')));
    const size_t valid = stop - start;
    if (valid == text.size()) return;
    const auto byte = static_cast<uint8_t>(text[valid]);
    text.resize(valid);  // The diagnostic shows the line, and must itself be UTF-8.
    fail(valid, byte == 0 ? "the file holds a zero byte, so it is not UTF-8 source text"
                          : fmt::format("byte {:#04x} is not valid UTF-8; save the file as UTF-8", byte));
  }

  void split() {
    blank_comments(source_.code = source_.text);
    const std::string_view code = source_.code;
    std::optional<Line> line;
    uint32_t number = 1;
    for (size_t start = 0, stop = 0; start < code.size(); start = stop + 1, ++number) {
      stop = code.find('\n', start);
      const std::string_view text = trimmed(code.substr(start, stop - start));
      if (text.empty()) continue;
      const auto begin = static_cast<uint32_t>(text.data() - code.data());
      if (!line) line = Line{&source_, begin, 0, number, static_cast<uint32_t>(begin - start + 1)};
      line->end = begin + text.size();
      if (!text.ends_with(',')) add(*std::exchange(line, std::nullopt));
    }
    if (line) add(*line);
    if (open_.empty()) return;
    const Line& opener = source_.lines[open_.back()];
    fail(opener.begin,
         fmt::format("{} has no {}", spelling_of(opener.block), spelling_of(closer_of(opener.block))));
  }

 private:
  [[noreturn]] void fail(size_t offset, const std::string& message) const {
    throw fatal_error({&source_, static_cast<uint32_t>(offset), 0, inclusion_}, message);
  }

  void add(Line line) {
    const size_t labels = end_of_labels(line.text());
    const std::string_view rest = trimmed(line.text().substr(labels));
    if (rest.starts_with('.')) {
      line.block =
          block_of({rest.begin(), std::find_if_not(rest.begin() + 1, rest.end(), isa::is_name_part)});
    }
    if (line.block != Block::None && labels != 0) {
      const auto skipped = static_cast<uint32_t>(rest.data() - line.text().data());
      source_.lines.push_back({&source_, line.begin, line.begin + skipped, line.number, line.column});
      line.begin += skipped;
      line.column += skipped;
    }
    if (line.block != Block::None) pair_up(line);
    source_.lines.push_back(line);
  }

  void pair_up(const Line& line) {
    const bool opens = line.block == Block::If || line.block == Block::Rept || line.block == Block::Macro;
    if (!opens) close(line);
    if (opens || line.block == Block::Else) open_.push_back(source_.lines.size());
  }

  void close(const Line& line) {
    const std::string_view name = spelling_of(line.block);
    if (line.text().size() > name.size()) fail(line.begin, fmt::format("nothing may follow {}", name));
    if (open_.empty()) fail(line.begin, fmt::format("{} has no block to end", name));
    Line& opener = source_.lines[open_.back()];
    if (line.block != closer_of(opener.block) && (line.block != Block::Else || opener.block != Block::If)) {
      fail(line.begin,
           fmt::format("found {}, but the {} of line {} needs its {} first", name, spelling_of(opener.block),
                       opener.number, spelling_of(closer_of(opener.block))));
    }
    opener.partner = source_.lines.size();
    open_.pop_back();
  }

  Source& source_;
  const Expansion* inclusion_;
  std::vector<uint32_t> open_;
};

}  // namespace

void scan(Source& source, std::string_view bytes, const Expansion* inclusion) {
  Scanner scanner(source, inclusion);
  scanner.decode(bytes);
  scanner.split();
}

Block block_of(std::string_view directive) {
  const auto* found = std::find(kBlockNames.begin(), kBlockNames.end(), lower_case(directive));
  return found == kBlockNames.end() ? Block::None : static_cast<Block>(found - kBlockNames.begin());
}

size_t closing_quote(std::string_view text, size_t start) {
  size_t i = start + 1;
  while (i < text.size() && text[i] != text[start] && text[i] != '\n') {
    i += text[i] == '\\' && i + 1 < text.size() && text[i + 1] != '\n' ? 2 : 1;
  }
  return i;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) { return llvm::StringRef(text).lower(); }

}  // namespace lutra::assembler
