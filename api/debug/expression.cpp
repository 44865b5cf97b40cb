#include "api/debug/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>
#include <variant>

#include "api/debug/source_values.h"
#include "api/describe.h"
#include "api/fields.h"
#include "assembler/expression.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

using assembler::Lexer;
using assembler::Number;
using assembler::Token;

/// This also bounds the depth of the recursion.
constexpr size_t kMaxExpressionBytes = 500;

/// Such as `orders[2].price@3`.
struct WrittenOperand {
  std::vector<std::variant<std::string_view, int64_t>> steps;  ///< A name, and then members and indexes.
  unsigned dereferences = 0;
  bool takes_address = false;
  std::optional<int64_t> count;
};

/// Gives the assembler's parser the operands that name what the machine holds.
class OperandReader {
 public:
  OperandReader(const Target& target, uint32_t scope) : target_(target), scope_(scope) {
    assembly_.take_operand = [this](Lexer& lexer) { return take_operand(lexer); };
  }

  Datum read_all(Lexer& lexer) {
    const Number number = assembler::take_value(lexer, assembly_);
    lexer.expect_end();
    return whole_ ? *whole_ : Datum::of(number, is_secret_);
  }

 private:
  std::optional<Number> take_operand(Lexer& lexer) {
    const bool is_first = lexer.offset() == 0;
    const bool is_name = lexer.at(Token::Kind::Name) && lexer.following() != '(';
    if (!is_name && lexer.peek().text != "$" && !lexer.at("*") && !lexer.at("&")) return std::nullopt;
    const bool was_secret = std::exchange(is_secret_, false);
    Datum datum = read(take_reference(lexer));
    for (Datum::Item& item : datum.items) item.is_secret = item.is_secret || is_secret_;
    is_secret_ = was_secret || datum.has_secret();
    if (!is_first || !lexer.at(Token::Kind::End)) return datum.number();
    whole_ = std::move(datum);
    return Number{};
  }

  int64_t take_index(Lexer& lexer) {
    return static_cast<int64_t>(
        std::min<assembler::Integer>(assembler::take_integer(lexer, assembly_), INT64_MAX));
  }

  static void add_names(std::string_view dotted, WrittenOperand& reference) {
    for (size_t dot = 0; dot != dotted.npos; dotted.remove_prefix(dot + 1)) {
      dot = dotted.find('.');
      if (dot != 0) reference.steps.emplace_back(dotted.substr(0, dot));
    }
  }

  WrittenOperand take_reference(Lexer& lexer) {
    WrittenOperand reference;
    reference.takes_address = lexer.accept("&");
    while (lexer.accept("*")) ++reference.dereferences;
    if (lexer.peek().text == "$") lexer.take();
    add_names(assembler::unquoted(lexer.expect_variable("a name")), reference);
    for (;;) {
      if (lexer.accept("[")) {
        reference.steps.emplace_back(take_index(lexer));
        lexer.expect("]");
      } else if (lexer.at(Token::Kind::Directive)) {
        add_names(lexer.take(), reference);
      } else if (lexer.rest().starts_with("->")) {
        lexer.expect("-");
        lexer.expect(">");
        add_names(lexer.expect_name("a member"), reference);
      } else {
        break;
      }
    }
    if (lexer.peek().text != "@") return reference;
    lexer.take();
    reference.count = take_index(lexer);
    if (*reference.count < 1) throw Error("A count is at least 1.");
    return reference;
  }

  Datum read(const WrittenOperand& reference) const {
    const auto head = std::get<std::string_view>(reference.steps[0]);
    if (std::optional<SourcePart> part = target_.find_source_variable(head))
      return read_source(*part, reference);
    std::string name;
    std::vector<int64_t> indexes;
    for (const auto& step : reference.steps) {
      if (const auto* index = std::get_if<int64_t>(&step)) indexes.push_back(*index);
      if (const auto* part = std::get_if<std::string_view>(&step))
        name += (name.empty() ? "" : ".") + std::string(*part);
    }
    const std::optional<uint32_t> variable = target_.find_variable(name);
    const std::optional<isa::Operand> reg = target_.find_register(name, scope_);
    const std::optional<Number> constant =
        name == "pc" ? Number::of_integer(target_.machine().position()) : find_label(name);
    if (!variable && !reg && !constant)
      throw Error(fmt::format("No register, alias or variable named {}.", quote(name)));
    if (reference.takes_address || reference.dereferences > 0)
      throw Error("* and & are for the variables of a compiled program.");
    if (variable) return read_elements(*variable, indexes, reference.count);
    if (!indexes.empty() || reference.count) throw Error(fmt::format("{} is not an array.", quote(name)));
    return reg ? read_register(target_, *reg) : Datum::of(*constant, false);
  }

  Datum read_source(SourcePart part, const WrittenOperand& reference) const {
    const SourceValues values(target_.object(), target_.machine(), target_.secrecy());
    for (const auto& step : std::span(reference.steps).subspan(1)) {
      const auto* index = std::get_if<int64_t>(&step);
      part = index != nullptr ? values.element(std::move(part), *index)
                              : values.member(std::move(part), std::get<std::string_view>(step));
    }
    for (unsigned left = reference.dereferences; left > 0; --left) part = values.element(std::move(part), 0);
    return reference.takes_address ? values.address_of(part) : values.read(part, reference.count.value_or(1));
  }

  /// As for `ld`, one index counts in row order.
  Datum read_elements(uint32_t variable, const std::vector<int64_t>& indexes,
                      std::optional<int64_t> count) const {
    const Field field = field_of(target_.object().variables[variable]);
    const std::vector<Dimension> dimensions =
        indexes.size() == 1 ? std::vector{Dimension{field.length}} : dimensions_of(field);
    const auto require = [&](bool is_in_range) {
      if (!is_in_range) throw Error(fmt::format("That is out of range for {}.", to_string(field)));
    };
    require(indexes.size() <= dimensions.size());
    uint32_t first = 0;
    uint32_t length = field.length;
    for (size_t i = 0; i < indexes.size(); ++i) {
      require(indexes[i] >= 0 && indexes[i] < dimensions[i].length);
      length /= dimensions[i].length;
      first += indexes[i] * length;
    }
    require(count.value_or(length) <= field.length - first);
    return read_variable(target_, variable, first, count.value_or(length));
  }

  /// A value that `.labels` or an enumeration names.
  std::optional<Number> find_label(std::string_view name) const {
    std::optional<Number> found;
    const auto search = [&](const std::vector<Label>& labels, Type type) {
      const auto label = std::ranges::find(labels, name, &Label::name);
      if (!found && label != labels.end()) found = assembler::from_raw(label->bits, type);
    };
    for (const isa::Variable& variable : target_.object().variables)
      search(variable.notation.labels, variable.type);
    if (!target_.object().debug) return found;
    for (const isa::DebugType& type : target_.object().debug->types) {
      if (const auto* scalar = std::get_if<isa::DebugType::Scalar>(&type.shape))
        search(scalar->labels, scalar->type);
    }
    return found;
  }

  const Target& target_;
  uint32_t scope_;
  assembler::Assembly assembly_;
  bool is_secret_ = false;      ///< Whether any operand so far is.
  std::optional<Datum> whole_;  ///< The operand, if the expression is no more than one.
};

}  // namespace

Datum evaluate_expression(const Target& target, std::string_view text, uint32_t scope) {
  if (text.size() > kMaxExpressionBytes)
    throw Error(fmt::format("The limit on an expression is {} bytes.", kMaxExpressionBytes));
  assembler::Source source;
  try {
    assembler::scan(source, trim(text), nullptr);
    if (source.lines.size() != 1) throw Error("The expression is incomplete.");
    Lexer lexer({source.lines.data()});
    return OperandReader(target, scope).read_all(lexer);
  } catch (assembler::SourceError& error) {
    if (!source.lines.empty() && error.place.offset >= source.lines.back().end)
      throw Error("The expression is incomplete.");
    error.message[0] = static_cast<char>(std::toupper(error.message[0]));
    throw Error(error.message + (error.message.ends_with('?') ? "" : "."));
  }
}

Datum read_register(const Target& target, const isa::Operand& reg) {
  const bool is_secret = target.secrecy() != nullptr && target.secrecy()->is_secret(reg);
  return {{{target.machine().read(reg), type_of(target.object(), reg), is_secret}}};
}

Datum read_variable(const Target& target, uint32_t variable, uint32_t first, uint32_t count) {
  Datum datum = {.field = field_of(target.object().variables[variable]), .first = first};
  for (uint32_t element = first; element < datum.field->length && element - first < count; ++element) {
    datum.items.push_back({target.machine().memory()[variable][element], datum.field->type,
                           target.secrecy() != nullptr && target.secrecy()->is_secret(variable, element)});
  }
  return datum;
}

std::string format_datum(const Target& target, const Datum& datum, char format) {
  return target.secrecy() != nullptr ? format_with_secrecy(datum, format) : format_elements(datum, format);
}

}  // namespace lutra::api
