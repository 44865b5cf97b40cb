#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "assembler/expansion.h"
#include "assembler/lexer.h"
#include "assembler/names.h"
#include "assembler/source_set.h"

namespace lutra::assembler {

/// The line of the main file that stands for a statement.
uint32_t main_line_of(Statement statement);

/// Walks through a program's lines in order, following includes, macros, `.rept` and `.if`. Its stack
/// is on the heap, so no nesting can overflow the thread's.
class Expander {
 public:
  Expander(SourceSet& sources, Assembly& assembly) : sources_(sources), assembly_(assembly) {}

  void start(const Source& main);

  /// The next statement, or none at the end. The functions below act on it.
  std::optional<Statement> next();

  /// Counts the statement towards the limit on source.
  void charge(const Lexer& lexer);

  /// Carries out a line that `scan` marked as a block directive.
  void block(Lexer& lexer);
  /// Takes what follows `.include`.
  void include(Lexer& lexer);
  /// Carries out `.once`.
  void once() { sources_.read_once(*current_.line->source); }
  /// Starts the macro that the lexer is at, if it is at one.
  bool call_macro(Lexer& lexer);

  void add_candidates(Suggestion& suggestion) const;

 private:
  struct Frame {
    const Source* source;
    uint32_t next;  ///< Into `Source::lines`.
    uint32_t end;
    const Expansion* expansion;
    uint32_t turns = 0;  ///< Of a `.rept`.
    uint16_t includes = 0;
    uint16_t macros = 0;
  };

  void conditional(Lexer& lexer);
  void repeat(Lexer& lexer, std::string_view directive);
  void define_macro(Lexer& lexer);
  Macro body_here(const Lexer& lexer, std::string_view name) const;
  Expansion& add_expansion(Expansion::Kind kind, Place origin, const Macro* macro);
  Frame& enter(const Source& source, uint32_t begin, uint32_t end, const Expansion& expansion);
  Frame& enter_body(const Expansion& expansion);
  void spend(size_t bytes, const Place& place);

  SourceSet& sources_;
  Assembly& assembly_;
  std::vector<Frame> frames_;
  Statement current_;
  std::map<std::string, Macro, std::less<>> macros_;
  std::deque<Macro> repeated_bodies_;
  std::deque<Expansion> expansions_;  ///< Kept to the end: instructions are parsed after the last line.
  size_t source_bytes_ = 0;
};

}  // namespace lutra::assembler
