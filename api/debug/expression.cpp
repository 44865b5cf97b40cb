#include "api/debug/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/fields.h"
#include "api/values/element.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

int64_t as_integer(double number) {
  if (number != std::floor(number) || std::abs(number) > 0x1p53) throw Error("A whole number is needed.");
  return static_cast<int64_t>(number);
}

double divisor(double number) {
  if (number == 0) throw Error("Division by zero.");
  return number;
}

double divide(double a, double b) {
  return a == std::floor(a) && b == std::floor(b) ? std::trunc(a / divisor(b)) : a / divisor(b);
}

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  double (*apply)(double, double);
};

/// Longer spellings come before their prefixes.
constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"||", 1, [](double a, double b) -> double { return a != 0 || b != 0; }},
    {"&&", 2, [](double a, double b) -> double { return a != 0 && b != 0; }},
    {"|", 3, [](double a, double b) -> double { return as_integer(a) | as_integer(b); }},
    {"^", 4, [](double a, double b) -> double { return as_integer(a) ^ as_integer(b); }},
    {"&", 5, [](double a, double b) -> double { return as_integer(a) & as_integer(b); }},
    {"==", 6, [](double a, double b) -> double { return a == b; }},
    {"!=", 6, [](double a, double b) -> double { return a != b; }},
    {"<<", 8, [](double a, double b) { return a * std::exp2(b); }},
    {">>", 8, [](double a, double b) { return std::floor(a / std::exp2(b)); }},
    {"<=", 7, [](double a, double b) -> double { return a <= b; }},
    {">=", 7, [](double a, double b) -> double { return a >= b; }},
    {"<", 7, [](double a, double b) -> double { return a < b; }},
    {">", 7, [](double a, double b) -> double { return a > b; }},
    {"+", 9, [](double a, double b) { return a + b; }},
    {"-", 9, [](double a, double b) { return a - b; }},
    {"*", 10, [](double a, double b) { return a * b; }},
    {"/", 10, divide},
    {"%", 10, [](double a, double b) { return std::fmod(a, divisor(b)); }},
});

class ExpressionReader {
 public:
  ExpressionReader(const Target& target, std::string_view text, uint32_t scope)
      : target_(target), rest_(trim(text)), scope_(scope) {}

  Datum read_all() {
    // This also bounds the depth of the recursion.
    constexpr size_t kMaxBytes = 500;
    if (rest_.size() > kMaxBytes)
      throw Error(fmt::format("The limit on an expression is {} bytes.", kMaxBytes));
    Datum datum = read_binary(1);
    if (!rest_.empty()) refuse();
    return datum;
  }

 private:
  /// Adding 0 turns -0 into 0.
  static Datum computed(double number, bool secret) { return {{number + 0.0}, {secret}}; }

  static double scalar(const Datum& datum) {
    if (datum.elements.size() != 1) throw Error("An array needs an index here.");
    return datum.elements[0];
  }

  Datum read_binary(int lowest) {
    Datum left = read_unary();
    for (;;) {
      const auto* const found = std::ranges::find_if(
          kOperators, [&](const BinaryOperator& it) { return rest_.starts_with(it.spelling); });
      if (found == kOperators.end() || found->precedence < lowest) return left;
      accept(found->spelling);
      const Datum right = read_binary(found->precedence + 1);
      const double number = found->apply(scalar(left), scalar(right));
      left = computed(number, left.secret[0] || right.secret[0]);
    }
  }

  Datum read_unary() {
    if (accept("(")) {
      Datum inner = read_binary(1);
      if (!accept(")")) refuse();
      return inner;
    }
    const bool negates = accept("-");
    if (!negates && !accept("!")) return read_word();
    const Datum operand = read_unary();
    const double number = scalar(operand);
    return computed(negates ? -number : number == 0, operand.secret[0]);
  }

  Datum read_word() {
    accept("$");
    const auto* const end =
        std::ranges::find_if(rest_, [](char c) { return !isa::is_name_part(c) && c != '.'; });
    const std::string_view word(rest_.begin(), end);
    if (word.empty()) refuse();
    accept(word);
    if (!isa::is_name_start(word[0]))
      return computed(decode(Type::F64, encode({.type = Type::F64}, 0, std::string(word)).bits), false);
    if (const auto variable = target_.find_variable(word)) return read_elements(*variable);
    if (const auto reg = target_.find_register(word, scope_)) {
      const bool secret = target_.secrecy() != nullptr && target_.secrecy()->is_secret(*reg);
      return {{static_cast<double>(target_.machine().read(*reg))},
              {secret},
              reg->width == 8 ? Type::U8 : Type::U16};
    }
    if (word == "pc") return computed(target_.machine().position(), false);
    throw Error(fmt::format("No register, alias or variable named {}.", quote(word)));
  }

  Datum read_elements(uint32_t variable) {
    const Field field = field_of(target_.object().variables[variable]);
    int64_t first = 0;
    int64_t count = field.length;
    bool secret_index = false;
    if (accept("[")) {
      const Datum index = read_binary(1);
      if (!accept("]")) refuse();
      first = as_integer(scalar(index));
      count = accept("@") ? as_integer(scalar(read_unary())) : 1;
      secret_index = index.secret[0];
    }
    if (first < 0 || count < 1 || first + count > field.length) {
      throw Error(fmt::format("That is out of range for {}.", to_string(field)));
    }
    Datum datum = {.type = field.type};
    for (int64_t element = first; element < first + count; ++element) {
      datum.elements.push_back(decode(field.type, target_.machine().memory()[variable][element]));
      datum.secret.push_back(
          secret_index || (target_.secrecy() != nullptr && target_.secrecy()->is_secret(variable, element)));
    }
    return datum;
  }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_ = trim(rest_.substr(token.size()));
    return true;
  }

  [[noreturn]] void refuse() const {
    throw Error(rest_.empty() ? "The expression is incomplete."
                              : fmt::format("A syntax error near {}.", quote(rest_)));
  }

  const Target& target_;
  std::string_view rest_;
  uint32_t scope_;
};

std::string format_element(double number, std::optional<Type> type, char format) {
  if (format == 0) return fmt::to_string(number);
  const int64_t bits =
      type ? static_cast<int64_t>(encode({.type = *type}, 0, number).bits) : as_integer(number);
  const bool is_byte = type && bytes_per_element(*type) == 1;
  switch (format) {
    case 'x':
      return fmt::format("{:#x}", bits);
    case 'o':
      return fmt::format("{:#o}", bits);
    case 't':
      return fmt::format("{:b}", bits);
    case 'u':
      return fmt::to_string(bits);
    case 'd':
      return type ? fmt::to_string(decode(is_byte ? Type::I8 : Type::I16, bits)) : fmt::to_string(bits);
    case 'f':
      return fmt::to_string(type && !is_byte ? decode(Type::Q8_8, bits) : bits / 256.0);
    case 'c':
      return bits >= ' ' && bits <= '~' ? fmt::format("{} '{:c}'", bits, bits) : fmt::to_string(bits);
    default:
      throw Error(fmt::format("Undefined output format {}.", quote(std::string(1, format))));
  }
}

/// "secret", "public", or which elements are secret, as in "secret: 0-3, 5".
std::string format_secrecy(const std::vector<bool>& secret) {
  std::vector<std::string> runs;
  for (auto start = std::find(secret.begin(), secret.end(), true); start != secret.end();) {
    const auto end = std::find(start, secret.end(), false);
    if (end - start == std::ssize(secret)) return "secret";
    const ptrdiff_t first = start - secret.begin();
    runs.push_back(end - start == 1 ? fmt::to_string(first)
                                    : fmt::format("{}-{}", first, end - secret.begin() - 1));
    start = std::find(end, secret.end(), true);
  }
  return runs.empty() ? "public" : fmt::format("secret: {}", fmt::join(runs, ", "));
}

}  // namespace

Datum evaluate_expression(const Target& target, std::string_view text, uint32_t scope) {
  return ExpressionReader(target, text, scope).read_all();
}

std::string format_elements(const Datum& datum, char format) {
  constexpr size_t kMaxShown = 200;
  if (format == 's') {
    std::string text;
    for (const double number : datum.elements) text += static_cast<char>(as_integer(number));
    return quote(text.substr(0, text.find('\0')));
  }
  std::vector<std::string> shown;
  for (const double number : std::span(datum.elements).first(std::min(datum.elements.size(), kMaxShown))) {
    shown.push_back(format_element(number, datum.type, format));
  }
  if (datum.elements.size() > kMaxShown) shown.emplace_back("...");
  return fmt::to_string(fmt::join(shown, ", "));
}

std::string format_datum(const Target& target, const Datum& datum, char format) {
  const std::string elements = format_elements(datum, format);
  return target.secrecy() != nullptr ? fmt::format("{} ({})", elements, format_secrecy(datum.secret))
                                     : elements;
}

}  // namespace lutra::api
