#pragma once

#include <string>
#include <string_view>

#include "assembler/diagnostics.h"
#include "assembler/expansion.h"
#include "assembler/number.h"

namespace lutra::assembler {

struct Token {
  enum class Kind : uint8_t { End, Name, Directive, Number, Character, String, Punctuation, Stray };
  Kind kind = Kind::End;
  std::string_view text;
};

/// A name without its backquotes, if it has them.
constexpr std::string_view unquoted(std::string_view name) {
  return name.size() > 2 && name.starts_with('`') ? name.substr(1, name.size() - 2) : name;
}

/// The tokens of one statement. Every view that it gives or takes points into `text()`.
class Lexer {
 public:
  explicit Lexer(Statement statement, size_t start = 0);
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;

  Statement statement() const { return substituted_.statement(); }
  std::string_view text() const { return text_; }
  size_t offset() const { return token_.text.data() - text_.data(); }
  std::string_view rest() const { return text_.substr(offset()); }
  /// From the start of `first` to the end of the last token taken.
  std::string_view since(std::string_view first) const;

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view punctuation) const {
    return at(Token::Kind::Punctuation) && token_.text == punctuation;
  }
  /// The first character after the next token, or 0.
  char following() const;

  std::string_view take();
  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);
  /// Takes a name, which may be several joined by dots.
  std::string_view expect_name(std::string_view what);
  /// Likewise, or one in backquotes, by which a variable may be spelled like a register.
  std::string_view expect_variable(std::string_view what);
  Type take_type();
  void expect_end() const;

  /// Takes a number or a character.
  Number take_number();
  /// Takes a string, and gives the bytes that it stands for.
  std::string take_string();

  Place place_of(std::string_view part) const { return substituted_.place_of(part); }
  [[noreturn]] void fail(std::string_view part, std::string message) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  Token token_at(size_t start) const;
  std::string unescaped(std::string_view literal) const;
  size_t append_escape(std::string_view escape, std::string& bytes) const;

  SubstitutedText substituted_;
  std::string_view text_;
  Token token_;
  const char* taken_end_;
};

}  // namespace lutra::assembler
