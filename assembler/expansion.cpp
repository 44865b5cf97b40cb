#include "assembler/expansion.h"

#include <algorithm>

#include "assembler/diagnostics.h"
#include "isa/object.h"

namespace lutra::assembler {
namespace {

/// The `\name`, `\@`, `\()` or other escape that `text` starts with.
std::string_view leading_reference(std::string_view text) {
  if (text.starts_with("\\()")) return text.substr(0, 3);
  if (text.size() < 2 || !isa::is_name_start(text[1])) return text.substr(0, 2);
  return {text.begin(), std::find_if_not(text.begin() + 1, text.end(), isa::is_name_part)};
}

}  // namespace

SubstitutedText::SubstitutedText(Statement statement) : statement_(statement) {
  if (statement.expansion != nullptr && statement.expansion->macro != nullptr) substitute();
}

void SubstitutedText::substitute() {
  const Line& line = *statement_.line;
  const std::string_view written = line.text();
  size_t done = 0;
  for (size_t next = written.find('\\'); next != written.npos; next = written.find('\\', done)) {
    const std::string_view reference = leading_reference(written.substr(next));
    text_ += written.substr(done, next - done);
    done = next + reference.size();
    const auto begin = static_cast<uint32_t>(text_.size());
    if (append_replacement(reference)) {
      anchors_.push_back({begin, static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(next),
                          static_cast<uint32_t>(done)});
    } else {
      text_ += reference;  // An escape in a string; anywhere else, the lexer objects.
    }
    if (text_.size() > isa::kMaxSourceBytes)
      throw too_much_source({line.source, line.begin, 0, statement_.expansion});
  }
  if (!anchors_.empty()) text_ += written.substr(done);
}

bool SubstitutedText::append_replacement(std::string_view reference) {
  if (reference == "\\()") return true;
  if (reference == "\\@") {
    text_ += std::to_string(statement_.expansion->number);
    return true;
  }
  for (const Expansion* scope = statement_.expansion; scope != nullptr; scope = scope->macro->scope) {
    const auto parameter = scope->macro->parameters.find(reference.substr(1));
    if (parameter == scope->macro->parameters.end()) continue;
    if (scope->kind == Expansion::Kind::Turn) {
      text_ += std::to_string(scope->turn);
    } else {
      text_ += scope->arguments[parameter->second];
    }
    return true;
  }
  return false;
}

uint32_t SubstitutedText::written_offset(uint32_t offset, bool is_end) const {
  const auto after = std::partition_point(anchors_.begin(), anchors_.end(), [&](const Anchor& anchor) {
    return is_end ? anchor.begin < offset : anchor.begin <= offset;
  });
  if (after == anchors_.begin()) return offset;
  const Anchor& anchor = after[-1];
  if (offset >= anchor.end) return anchor.written_end + offset - anchor.end;
  return is_end ? anchor.written_end : anchor.written_begin;
}

Place SubstitutedText::place_of(std::string_view part) const {
  const auto offset = static_cast<uint32_t>(part.data() - text().data());
  const uint32_t begin = written_offset(offset, false);
  const uint32_t end = std::max(begin, written_offset(offset + part.size(), true));
  return {statement_.line->source, statement_.line->begin + begin, end - begin, statement_.expansion};
}

}  // namespace lutra::assembler
