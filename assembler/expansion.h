#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "assembler/source.h"

namespace lutra::assembler {

inline constexpr unsigned kMaxNesting = 64;  ///< Of includes, of macros, of parentheses, of prefix operators.

/// The body of a `.macro` or a `.rept`: the lines after `head`, as written.
struct Macro {
  std::string name;
  Place place;
  const Line* head = nullptr;
  std::map<std::string, uint32_t, std::less<>> parameters;  ///< To their positions.
  const Expansion* scope = nullptr;  ///< The nearest expansion around the definition that has parameters.
  unsigned depth = 1;                ///< Of the chain of scopes.
};

/// One inclusion of a file, call of a macro or turn of a `.rept`.
struct Expansion {
  enum class Kind : uint8_t { Include, Macro, Turn };
  Kind kind = Kind::Include;
  uint32_t main_line = 0;  ///< See `isa::Location`.
  Place origin;
  const Macro* macro = nullptr;  ///< Null for an inclusion.
  uint32_t number = 0;           ///< What `\@` gives.
  uint32_t turn = 0;
  std::vector<std::string> arguments;
};

/// A line, in one expansion of it.
struct Statement {
  const Line* line = nullptr;
  const Expansion* expansion = nullptr;
};

/// A statement with its `\name`, `\@` and `\()` replaced. Bodies stay as written and a line is
/// substituted once, when it is reached, so inner names hide outer ones and nothing is scanned twice.
class SubstitutedText {
 public:
  explicit SubstitutedText(Statement statement);

  Statement statement() const { return statement_; }
  std::string_view text() const { return anchors_.empty() ? statement_.line->text() : text_; }

  /// Where `part`, a view into `text()`, was written.
  Place place_of(std::string_view part) const;

 private:
  /// A replacement, by its range in the result and in the line.
  struct Anchor {
    uint32_t begin, end, written_begin, written_end;
  };

  void substitute();
  bool append_replacement(std::string_view reference);
  uint32_t written_offset(uint32_t offset, bool is_end) const;

  Statement statement_;
  std::string text_;
  std::vector<Anchor> anchors_;
};

}  // namespace lutra::assembler
