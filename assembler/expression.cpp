#include "assembler/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lutra::assembler {
namespace {

struct Infix {
  std::string_view spelling;
  int precedence;
  Operator op;  ///< Unused for `&&` and `||`, which become jumps.
};

constexpr int kLogicalOr = 1;
constexpr int kLogicalAnd = 2;
constexpr int kAdditive = 9;

// clang-format off
constexpr auto kInfixes = std::to_array<Infix>({
  {"+", kAdditive, Operator::Plus}, {"-", kAdditive, Operator::Minus},
  {"*", 10, Operator::Times}, {"/", 10, Operator::Divide}, {"%", 10, Operator::Modulo},
  {"<<", 8, Operator::Left}, {">>", 8, Operator::Right},
  {"<", 7, Operator::Less}, {"<=", 7, Operator::LessEqual},
  {">", 7, Operator::Greater}, {">=", 7, Operator::GreaterEqual},
  {"==", 6, Operator::Equal}, {"!=", 6, Operator::NotEqual},
  {"&", 5, Operator::And}, {"^", 4, Operator::Xor}, {"|", 3, Operator::Or},
  {"&&", kLogicalAnd, Operator::And}, {"||", kLogicalOr, Operator::Or},
});
// clang-format on

/// Recurses only through brackets and prefix operators, whose depth is limited.
class ExpressionParser {
 public:
  ExpressionParser(Lexer& lexer, const Assembly& assembly, std::span<const std::string_view> parameters)
      : lexer_(lexer), assembly_(assembly), parameters_(parameters) {}

  std::vector<Step> whole() {
    conditional();
    return std::move(steps_);
  }

  std::vector<Step> offset() {
    emit(Number{}, lexer_.peek().text);
    infixes(kAdditive);
    return std::move(steps_);
  }

 private:
  size_t emit(Step::Kind kind, std::string_view token, uint64_t operand = 0, Operator op = Operator::Plus) {
    steps_.push_back({kind, op, {}, static_cast<uint32_t>(token.data() - lexer_.text().data()), operand});
    return steps_.size() - 1;
  }
  void emit(Operator op, std::string_view token) { emit(Step::Kind::Calculate, token, 0, op); }
  void emit(Number value, std::string_view token) {
    steps_[emit(Step::Kind::Number, token, value.bits)].number_kind = value.kind;
  }
  void land(size_t jump) { steps_[jump].operand = steps_.size(); }

  /// `?:` nests without brackets on both sides, so its unfinished jumps wait on a stack of their own.
  void conditional() {
    std::vector<size_t> jumps;
    for (;;) {
      binary(kLogicalOr);
      if (lexer_.at("?")) {
        jumps.push_back(emit(Step::Kind::JumpUnless, lexer_.take()));
        continue;
      }
      for (; !jumps.empty() && steps_[jumps.back()].kind == Step::Kind::Jump; jumps.pop_back())
        land(jumps.back());
      if (jumps.empty()) return;
      const size_t past_other_side = emit(Step::Kind::Jump, lexer_.peek().text);
      lexer_.expect(":");
      land(std::exchange(jumps.back(), past_other_side));
    }
  }

  void binary(int precedence) {
    prefixed();
    infixes(precedence);
  }

  void infixes(int precedence) {
    while (lexer_.at(Token::Kind::Punctuation)) {
      const auto* infix = std::find_if(kInfixes.begin(), kInfixes.end(),
                                       [&](const Infix& i) { return lexer_.at(i.spelling); });
      if (infix == kInfixes.end() || infix->precedence < precedence) return;
      const std::string_view token = lexer_.take();
      if (infix->precedence <= kLogicalAnd) {
        lazy_side(infix->precedence, token);
      } else {
        binary(infix->precedence + 1);
        emit(infix->op, token);
      }
    }
  }

  /// `a && b` is `a ? !!b : 0`, and `a || b` is `!a ? !!b : 1`.
  void lazy_side(int precedence, std::string_view token) {
    if (precedence == kLogicalOr) emit(Operator::Not, token);
    const size_t decided = emit(Step::Kind::JumpUnless, token);
    binary(precedence + 1);
    emit(Step::Kind::Truth, token);
    const size_t done = emit(Step::Kind::Jump, token);
    land(decided);
    emit(Number::of_integer(precedence == kLogicalOr), token);
    land(done);
  }

  void deepen(unsigned& depth, std::string_view what) const {
    if (++depth <= kMaxNesting) return;
    throw fatal_error(lexer_.place_of(lexer_.peek().text),
                      fmt::format("{} are nested past the limit of {} deep", what, kMaxNesting));
  }

  void open(std::string_view bracket) {
    deepen(brackets_, "parentheses");
    lexer_.expect(bracket);
  }

  void close(std::string_view bracket) {
    lexer_.expect(bracket);
    --brackets_;
  }

  void prefixed() {
    if (assembly_.take_operand) {
      const std::string_view first = lexer_.peek().text;
      if (const std::optional<Number> operand = assembly_.take_operand(lexer_)) return emit(*operand, first);
    }
    if (!lexer_.at("-") && !lexer_.at("+") && !lexer_.at("~") && !lexer_.at("!")) return primary();
    deepen(prefixes_, "prefix operators");
    const std::string_view token = lexer_.take();
    prefixed();
    --prefixes_;
    if (token == "-") emit(Operator::Negate, token);
    if (token == "~") emit(Operator::Complement, token);
    if (token == "!") emit(Operator::Not, token);
  }

  void primary() {
    const std::string_view token = lexer_.peek().text;
    if (lexer_.at(Token::Kind::Number) || lexer_.at(Token::Kind::Character)) {
      emit(lexer_.take_number(), token);
    } else if (lexer_.at("(")) {
      open("(");
      conditional();
      close(")");
    } else {
      lexer_.expect_variable("an expression");
      lexer_.at("(") ? call(token) : named(token);
    }
  }

  void named(std::string_view name) {
    const auto parameter = std::find(parameters_.begin(), parameters_.end(), name);
    if (parameter != parameters_.end()) {
      emit(Step::Kind::Parameter, name, parameter - parameters_.begin());
      return;
    }
    const Entry* entry = register_spelled(name) ? nullptr : &assembly_.names.look_up(lexer_, name);
    if (entry != nullptr && entry->kind == Entry::Kind::Constant) return emit(entry->value, name);
    if (entry == nullptr || entry->kind != Entry::Kind::Variable)
      assembly_.names.reject(lexer_, name, "a constant");
    const isa::Variable& variable = assembly_.object.variables[entry->index];
    if (variable.storage != isa::Storage::Const) {
      lexer_.fail(name, in_quotes(name) + " is a variable, not a constant; load it into a register with ld");
    }
    if (assembly_.unfinished.contains(entry->index))
      lexer_.fail(
          name, in_quotes(name) + " holds the address of a later variable, so its values are not yet known");
    check_indexing(lexer_, name, variable);
    if (!variable.is_array) return emit(from_raw(variable.values[0], variable.type), name);
    open("[");
    conditional();
    close("]");
    emit(Step::Kind::Element, name, entry->index);
  }

  void call(std::string_view name) {
    const Entry* entry = assembly_.names.find(name);
    const bool is_own =
        entry != nullptr && (entry->kind == Entry::Kind::Function || entry->kind == Entry::Kind::Broken);
    open("(");
    if (is_own || !built_in(name)) own_function(name);
    close(")");
  }

  void own_function(std::string_view name) {
    if (assembly_.names.find(name) == nullptr) {
      Suggestion suggestion(name);
      for (const std::string_view known : {"len", "clamp", "defined", "address"}) suggestion.consider(known);
      for (const std::string_view known : kOperatorNames) suggestion.consider(known);
      assembly_.names.add_candidates(suggestion);
      lexer_.fail(name, fmt::format("function {} is not defined{}", in_quotes(name), suggestion.text()));
    }
    const uint32_t function = assembly_.names.look_up(lexer_, name, Entry::Kind::Function).index;
    arguments(name, assembly_.object.functions[function].parameters.size());
    emit(Step::Kind::Call, name, function);
  }

  /// Takes the arguments, if `name` is built in.
  bool built_in(std::string_view name) {
    const auto* known = std::find(kOperatorNames.begin(), kOperatorNames.end(), name);
    const auto op = static_cast<Operator>(known - kOperatorNames.begin());
    if (name == "len") {
      length();
    } else if (name == "defined") {
      emit(Number::of_integer(assembly_.names.is_defined(lexer_.expect_name("a name"))), name);
    } else if (name == "address") {
      const std::string_view variable = lexer_.expect_variable("a variable");
      emit(Step::Kind::Address, variable, variable.size());
    } else if (name == "q") {
      fixed_point_bits(name);
    } else if (name == "clamp") {
      arguments(name, 3, {Operator::Max, Operator::Min});
    } else if (known == kOperatorNames.end()) {
      return false;
    } else if (op == Operator::Min || op == Operator::Max) {
      conditional();
      do {
        lexer_.expect(",");
        conditional();
        emit(op, name);
      } while (lexer_.at(","));
    } else {
      arguments(name, is_binary(op) ? 2 : 1);
      emit(op, name);
    }
    return true;
  }

  /// `folds`, if there are any, combine each argument after the first with what came before it.
  void arguments(std::string_view name, size_t count, std::initializer_list<Operator> folds = {}) {
    for (size_t i = 0; i < count; ++i) {
      conditional();
      if (i > 0 && folds.size() != 0) emit(folds.begin()[i - 1], name);
      const bool is_last = i + 1 == count;
      if (lexer_.at(is_last ? "," : ")")) {
        lexer_.fail(name,
                    fmt::format("{} takes {} argument{}", in_quotes(name), count, count == 1 ? "" : "s"));
      }
      if (!is_last) lexer_.expect(",");
    }
  }

  /// `q(x, n)` is `round(x * pow(2, n))`.
  void fixed_point_bits(std::string_view name) {
    conditional();
    if (!lexer_.accept(",")) return emit(Operator::Q, name);
    emit(Number::of_integer(2), name);
    conditional();
    for (const Operator op : {Operator::Pow, Operator::Times, Operator::Round}) emit(op, name);
  }

  void length() {
    const std::string_view name = lexer_.expect_variable("an array");
    const Entry& entry = assembly_.names.look_up(lexer_, name, Entry::Kind::Variable);
    const isa::Variable& variable = assembly_.object.variables[entry.index];
    if (!variable.is_array) lexer_.fail(name, in_quotes(name) + " is a scalar, and has no length");
    emit(Number::of_integer(variable.length), name);
  }

  Lexer& lexer_;
  const Assembly& assembly_;
  std::span<const std::string_view> parameters_;
  std::vector<Step> steps_;
  unsigned brackets_ = 0;
  unsigned prefixes_ = 0;
};

}  // namespace

std::vector<Step> parse_expression(Lexer& lexer, const Assembly& assembly,
                                   std::span<const std::string_view> parameters) {
  return ExpressionParser(lexer, assembly, parameters).whole();
}

std::vector<Step> parse_offset(Lexer& lexer, const Assembly& assembly) {
  return ExpressionParser(lexer, assembly, {}).offset();
}

bool looks_ahead(const std::vector<Step>& steps, const Lexer& lexer, const Assembly& assembly) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return step.kind == Step::Kind::Address &&
           assembly.names.find(lexer.text().substr(step.offset, step.operand)) == nullptr;
  });
}

void check_indexing(const Lexer& lexer, std::string_view name, const isa::Variable& variable) {
  if (variable.is_array == lexer.at("[")) return;
  lexer.fail(name, in_quotes(name) + (variable.is_array ? " is an array, and needs an index"
                                                        : " is a scalar, and takes no index"));
}

}  // namespace lutra::assembler
