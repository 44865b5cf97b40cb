#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "assembler/source.h"

namespace lutra::assembler {

/// Abandons the statement at hand.
struct SourceError : std::exception {
  SourceError(Place where, std::string text, std::optional<Place> defined = std::nullopt)
      : place(where), message(std::move(text)), definition(defined) {}

  Place place;
  std::string message;  ///< Empty if an earlier error has explained this one.
  std::optional<Place> definition;
  bool is_fatal = false;  ///< Abandons the whole program: a limit, or a file that cannot be used.
};

SourceError fatal_error(Place place, std::string message);
SourceError too_much_source(Place place);

/// The errors of one run.
class Diagnostics {
 public:
  /// Runs `statement`, and keeps any error for the report, where it is listed by `order`.
  template <class Action>
  void attempt(size_t order, const Action& statement) {
    try {
      statement();
    } catch (const SourceError& error) {
      add(order, error);
    }
  }

  bool empty() const { return errors_.empty(); }
  bool should_stop() const { return is_fatal_ || is_full_; }

  /// Every error in order, each with its line, a caret and the trail that led to it.
  std::string report(bool colour) const;

 private:
  void add(size_t order, const SourceError& error);

  std::multimap<size_t, SourceError> errors_;
  size_t failures_ = 0;
  bool is_fatal_ = false;
  bool is_full_ = false;
};

/// Finds the known name that is closest to a misspelt one.
class Suggestion {
 public:
  explicit Suggestion(std::string_view misspelt) : misspelt_(lower_case(misspelt)) {}

  void consider(std::string_view candidate);
  /// Bounds the cost of an error in a program with very many names.
  bool has_enough() const { return considered_ >= 5000; }

  /// `; did you mean 'NAME'?`, or nothing.
  std::string text() const;

 private:
  std::string misspelt_;
  std::string best_;
  unsigned best_distance_ = ~0U;
  unsigned considered_ = 0;
};

/// The first `most` bytes or so of `text`, with control characters and malformed bytes escaped.
std::string printable(std::string_view text, size_t most = 1000);

/// `'text'`, printable and short.
std::string in_quotes(std::string_view text);

}  // namespace lutra::assembler
