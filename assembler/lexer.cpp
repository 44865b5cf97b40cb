#include "assembler/lexer.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "isa/object.h"

namespace lutra::assembler {
namespace {

constexpr bool is_decimal(char c) { return c >= '0' && c <= '9'; }

size_t word_length(std::string_view text) {
  return std::find_if_not(text.begin() + 1, text.end(), isa::is_name_part) - text.begin();
}

/// Of a name such as `order.price`, or of a type such as `q16.16`.
size_t name_length(std::string_view text) {
  size_t length = word_length(text);
  const bool may_be_type = (text[0] == 'q' || text[0] == 'Q') && length > 1 &&
                           std::all_of(text.begin() + 1, text.begin() + length, is_decimal);
  while (length + 1 < text.size() && text[length] == '.' &&
         (isa::is_name_start(text[length + 1]) || (may_be_type && is_decimal(text[length + 1])))) {
    length += word_length(text.substr(length));
  }
  return length;
}

int base_of(std::string_view number) {
  if (number.size() < 2 || number[0] != '0') return 10;
  if (number[1] == 'x' || number[1] == 'X') return 16;
  return number[1] == 'b' || number[1] == 'B' ? 2 : 10;
}

/// Everything that could belong to a number, so that `12ab` is one bad number and not two tokens.
size_t number_length(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool is_exponent_sign =
        (c == '+' || c == '-') && (text[length - 1] == 'e' || text[length - 1] == 'E') && base_of(text) == 10;
    if (!isa::is_name_part(c) && c != '.' && !is_exponent_sign) break;
  }
  return length;
}

Token leading_token(std::string_view text) {
  using enum Token::Kind;
  constexpr std::array<std::string_view, 8> kPairs = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  if (text.empty()) return {End, text};
  const char first = text[0];
  const char second = text.size() > 1 ? text[1] : '\0';
  if (isa::is_name_start(first)) return {Name, text.substr(0, name_length(text))};
  if (first == '`' && isa::is_name_start(second)) {
    const size_t close = 1 + name_length(text.substr(1));
    if (text.substr(close, 1) == "`") return {Name, text.substr(0, close + 1)};
  }
  if (is_decimal(first) || (first == '.' && is_decimal(second)))
    return {Number, text.substr(0, number_length(text))};
  if (first == '.' && isa::is_name_start(second)) return {Directive, text.substr(0, word_length(text))};
  if (first == '"' || first == '\'') {
    const size_t close = closing_quote(text, 0);
    if (close == text.size() || text[close] != first) return {Stray, text.substr(0, close)};
    return {first == '"' ? String : Character, text.substr(0, close + 1)};
  }
  if (std::string_view("+-*/%<>=!&|^~?:,()[]").find(first) != text.npos) {
    const bool is_pair = std::find(kPairs.begin(), kPairs.end(), text.substr(0, 2)) != kPairs.end();
    return {Punctuation, text.substr(0, is_pair ? 2 : 1)};
  }
  if (first == '\\') return {Stray, text.substr(0, second == '@' ? 2 : word_length(text))};
  return {Stray, text.substr(0, llvm::getNumBytesForUTF8(first))};
}

std::string complaint_about(std::string_view stray) {
  if (stray[0] == '"' || stray[0] == '\'') return "the quotation is not closed on its line";
  if (stray[0] == '\\') return in_quotes(stray) + " is not a parameter of any .macro or .rept around it";
  if (stray[0] == '#') return "unexpected '#'; constants take no prefix, and comments start with ';' or '//'";
  const auto* bytes = reinterpret_cast<const llvm::UTF8*>(stray.data());
  llvm::UTF32 point = 0;
  llvm::convertUTF8Sequence(&bytes, bytes + stray.size(), &point, llvm::lenientConversion);
  return fmt::format("unexpected character {} (U+{:04X})", in_quotes(stray), point);
}

}  // namespace

Lexer::Lexer(Statement statement, size_t start)
    : substituted_(statement),
      text_(substituted_.text()),
      token_(token_at(start)),
      taken_end_(text_.data()) {}

Token Lexer::token_at(size_t start) const {
  while (start < text_.size() && is_blank(text_[start])) ++start;
  return leading_token(text_.substr(start));
}

std::string_view Lexer::since(std::string_view first) const {
  return text_.substr(first.data() - text_.data(), std::max<ptrdiff_t>(0, taken_end_ - first.data()));
}

char Lexer::following() const {
  const std::string_view after = rest().substr(token_.text.size());
  const auto* next = std::find_if_not(after.begin(), after.end(), is_blank);
  return next == after.end() ? '\0' : *next;
}

std::string_view Lexer::take() {
  const std::string_view taken = token_.text;
  taken_end_ = taken.data() + taken.size();
  token_ = token_at(taken_end_ - text_.data());
  return taken;
}

bool Lexer::accept(std::string_view punctuation) {
  if (!at(punctuation)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view punctuation) {
  if (!accept(punctuation)) fail_expecting(in_quotes(punctuation));
}

std::string_view Lexer::expect_name(std::string_view what) {
  if (!at(Token::Kind::Name) || !isa::is_variable_name(token_.text)) fail_expecting(what);
  return take();
}

std::string_view Lexer::expect_variable(std::string_view what) {
  if (!at(Token::Kind::Name) || !isa::is_variable_name(unquoted(token_.text))) fail_expecting(what);
  return take();
}

Type Lexer::take_type() {
  const std::optional<Type> type = type_named(lower_case(token_.text));
  if (!type) {
    fail_expecting(
        "a type (u8 to u64, i8 to i64, f32, f64, bool, char, or qM.N with M + N = 8, 16, 32 or 64)");
  }
  take();
  return *type;
}

void Lexer::expect_end() const {
  if (!at(Token::Kind::End)) fail_expecting("the end of the line");
}

Number Lexer::take_number() {
  if (at(Token::Kind::Character)) {
    const std::string_view literal = take();
    const std::string bytes = unescaped(literal);
    if (bytes.size() != 1) fail(literal, fmt::format("a character must be one byte, not {}", bytes.size()));
    return Number::of_integer(static_cast<uint8_t>(bytes[0]));
  }
  const std::string_view literal = take();
  const int base = base_of(literal);
  const bool is_real = base == 10 && literal.find_first_of(".eE") != literal.npos;
  const char* digits = literal.data() + (base == 10 ? 0 : 2);
  const char* end = literal.data() + literal.size();
  uint64_t integer = 0;
  double real = 0;
  const auto [stop, error] =
      is_real ? std::from_chars(digits, end, real) : std::from_chars(digits, end, integer, base);
  if (stop != end || error == std::errc::invalid_argument)
    fail(literal, in_quotes(literal) + " is not a number");
  if (error != std::errc())
    fail(literal, fmt::format("overflow: {} does not fit 64 bits", in_quotes(literal)));
  return is_real ? Number::of_real(real) : Number::of_integer(integer);
}

std::string Lexer::take_string() {
  if (!at(Token::Kind::String)) fail_expecting("a string in double quotes");
  return unescaped(take());
}

std::string Lexer::unescaped(std::string_view literal) const {
  std::string bytes;
  for (std::string_view left = literal.substr(1, literal.size() - 2); !left.empty();) {
    if (left[0] != '\\') bytes += left[0];
    left.remove_prefix(left[0] == '\\' ? append_escape(left, bytes) : 1);
  }
  return bytes;
}

/// Returns the length of the escape that `escape` starts with.
size_t Lexer::append_escape(std::string_view escape, std::string& bytes) const {
  constexpr std::string_view kLetters = "abfnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"?";
  const char letter = escape[1];
  if (const size_t simple = kLetters.find(letter); simple != kLetters.npos) {
    bytes += kMeanings[simple];
    return 2;
  }
  const bool is_unicode = letter == 'u' || letter == 'U';
  const bool is_octal = !is_unicode && letter != 'x';
  const size_t most = is_unicode ? (letter == 'u' ? 4 : 8) : (is_octal ? 3 : escape.size());
  const std::string_view digits = escape.substr(is_octal ? 1 : 2, most);
  uint32_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, is_octal ? 8 : 16);
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> encoded = {static_cast<char>(value)};
  char* encoded_end = encoded.data() + (is_unicode ? 0 : 1);
  const bool fits = is_unicode ? static_cast<size_t>(stop - digits.data()) == most &&
                                     llvm::ConvertCodePointToUTF8(value, encoded_end)
                               : value <= 0xff;
  const std::string_view whole = escape.substr(0, std::max<size_t>(2, stop - escape.data()));
  if (error != std::errc() || !fits) fail(whole, in_quotes(whole) + " is not a valid escape");
  bytes.append(encoded.data(), encoded_end);
  return whole.size();
}

void Lexer::fail(std::string_view part, std::string message) const {
  throw SourceError(place_of(part), std::move(message));
}

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::Stray)) fail(token_.text, complaint_about(token_.text));
  fail(token_.text, fmt::format("expected {}, found {}", what,
                                at(Token::Kind::End) ? "the end of the line" : in_quotes(token_.text)));
}

}  // namespace lutra::assembler
