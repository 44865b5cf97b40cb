#include "assembler/declarations.h"

#include <fmt/core.h>

#include <algorithm>

#include "assembler/expression.h"

namespace lutra::assembler {
namespace {

constexpr std::string_view kArrayLimit = "the array is over the limit of 65,536 elements";

isa::Type take_type(Lexer& lexer) {
  const std::optional<Type> found = type_named(lower_case(lexer.peek().text));
  if (!found || *found > Type::Q8_8) lexer.fail_expecting("a type (u8, i8, u16, i16 or q8.8)");
  lexer.take();
  return *found;
}

/// Gives the parameters' names, and adds their types to `function`.
std::vector<std::string_view> take_parameters(Lexer& lexer, isa::Function& function) {
  std::vector<std::string_view> names;
  unsigned bits = 0;
  lexer.expect("(");
  do {
    function.parameters.push_back(take_type(lexer));
    const std::string_view name = lexer.expect_name("a parameter's name");
    if (register_spelled(name))
      lexer.fail(name, in_quotes(name) + " is a register, and cannot name a parameter");
    if (!names.empty() && names.back() == name)
      lexer.fail(name, "two parameters are named " + in_quotes(name));
    bits += isa::width_of(function.parameters.back());
    if (bits > 16) lexer.fail(name, "a .func takes one or two parameters, of at most 16 bits in all");
    names.push_back(name);
  } while (lexer.accept(","));
  lexer.expect(")");
  return names;
}

void tabulate(Lexer& lexer, Assembly& assembly, isa::Function& function,
              std::span<const std::string_view> names) {
  const std::string_view body = lexer.rest();
  const std::vector<Step> steps = parse_expression(lexer, assembly, names);
  lexer.expect_end();
  const bool has_two = names.size() == 2;
  function.values.resize(has_two || isa::width_of(function.parameters[0]) == 16 ? 65536 : 256);
  Evaluator evaluator(lexer, assembly);
  std::array<Number, 2> arguments;
  try {
    for (size_t index = 0; index < function.values.size(); ++index) {
      arguments = {from_raw(has_two ? index >> 8 : index, function.parameters.front()),
                   from_raw(index & 0xff, function.parameters.back())};
      function.values[index] =
          blaming(lexer, body, [&] { return to_raw(evaluator.run(steps, arguments), function.result); });
    }
  } catch (SourceError& error) {
    if (error.is_fatal) throw;
    const std::string second = has_two ? fmt::format(", {} = {}", names[1], arguments[1].text()) : "";
    error.message = fmt::format("in {}({} = {}{}): {}", function.name, names[0], arguments[0].text(), second,
                                error.message);
    throw;
  }
}

}  // namespace

uint32_t Declarations::take_length(Lexer& lexer) {
  const std::string_view first = lexer.peek().text;
  const int64_t length = take_integer(lexer, assembly_);
  if (length < 1)
    lexer.fail(lexer.since(first), fmt::format("an array needs at least one element, not {}", length));
  if (length > isa::kMaxArrayLength) lexer.fail(lexer.since(first), std::string(kArrayLimit));
  return static_cast<uint32_t>(length);
}

Entry Declarations::add(const Lexer& lexer, std::string_view name, isa::Variable variable) {
  variable_bytes_ += isa::size_in_bytes(variable);
  if (variable_bytes_ > isa::kMaxVariableBytes) {
    throw fatal_error(lexer.place_of(name), "the variables are over the limit of 1 MiB");
  }
  assembly_.object.variables.push_back(std::move(variable));
  return {Entry::Kind::Variable, static_cast<uint32_t>(assembly_.object.variables.size() - 1)};
}

void Declarations::variables(Lexer& lexer, isa::Storage storage) {
  const isa::Type type = take_type(lexer);
  do {
    const std::string_view name = lexer.expect_name("a variable's name");
    assembly_.names.define(lexer, name, [&] {
      isa::Variable variable{std::string(name), type, storage, lexer.accept("[")};
      if (variable.is_array) {
        variable.length = take_length(lexer);
        lexer.expect("]");
      }
      return add(lexer, name, std::move(variable));
    });
  } while (lexer.accept(","));
  if (lexer.at("=")) lexer.fail(lexer.peek().text, "only a .const is declared with a value");
}

void Declarations::constant(Lexer& lexer) {
  const isa::Type type = take_type(lexer);
  const std::string_view name = lexer.expect_name("a constant's name");
  assembly_.names.define(lexer, name, [&] {
    isa::Variable variable{std::string(name), type, isa::Storage::Const, lexer.accept("[")};
    if (variable.is_array) {
      variable.length = lexer.at("]") ? 0 : take_length(lexer);  // 0 until the elements are counted.
      lexer.expect("]");
    }
    lexer.expect("=");
    const Entry* entry = assembly_.names.find(lexer.peek().text);
    if (variable.is_array && entry != nullptr && entry->kind == Entry::Kind::Function &&
        lexer.following() == '\0') {
      take_function_values(lexer, variable, entry->index);
    } else {
      take_elements(lexer, variable);
    }
    if (variable.length == 0) variable.length = variable.values.size();
    if (variable.length == 0) lexer.fail(name, "an array needs at least one element");
    variable.values.resize(variable.length);
    return add(lexer, name, std::move(variable));
  });
}

void Declarations::take_elements(Lexer& lexer, isa::Variable& variable) {
  do {
    const std::string_view first = lexer.peek().text;
    const auto append = [&](Number value) {
      if (variable.length != 0 && variable.values.size() == variable.length) {
        lexer.fail(lexer.since(first),
                   fmt::format("too many values: {} holds {}", in_quotes(variable.name), variable.length));
      }
      if (variable.values.size() == isa::kMaxArrayLength) lexer.fail(first, std::string(kArrayLimit));
      variable.values.push_back(
          blaming(lexer, lexer.since(first), [&] { return to_raw(value, variable.type); }));
    };
    if (lexer.at(Token::Kind::String)) {
      const isa::Type byte_type = variable.type == isa::Type::I8 ? isa::Type::I8 : isa::Type::U8;
      for (const char byte : lexer.take_string()) append(from_raw(static_cast<uint8_t>(byte), byte_type));
    } else {
      append(take_value(lexer, assembly_));
    }
  } while (lexer.accept(","));
}

void Declarations::take_function_values(Lexer& lexer, isa::Variable& variable, uint32_t function) {
  const auto offset = static_cast<uint32_t>(lexer.offset());
  const std::string_view name = lexer.take();
  const isa::Function& formula = assembly_.object.functions[function];
  if (formula.parameters.size() != 1) lexer.fail(name, "only a .func of one parameter can fill an array");
  const size_t count = variable.length != 0 ? variable.length : formula.values.size();
  const std::vector<Step> call = {{Step::Kind::Parameter, {}, offset, 0},
                                  {Step::Kind::Call, {}, offset, function}};
  Evaluator evaluator(lexer, assembly_);
  for (size_t index = 0; index < count; ++index) {
    const std::array arguments = {Number::of_integer(static_cast<int64_t>(index))};
    try {
      variable.values.push_back(to_raw(evaluator.run(call, arguments), variable.type));
    } catch (const ArithmeticError& error) {
      lexer.fail(name, fmt::format("in {}({}): {}", name, index, error.what()));
    }
  }
}

void Declarations::function(Lexer& lexer) {
  const isa::Type result = take_type(lexer);
  const std::string_view name = lexer.expect_name("a function's name");
  assembly_.names.define(lexer, name, [&] {
    isa::Function formula{std::string(name), result};
    const std::vector<std::string_view> parameters = take_parameters(lexer, formula);
    lexer.expect("=");
    tabulate(lexer, assembly_, formula, parameters);
    assembly_.object.functions.push_back(std::move(formula));
    return Entry{Entry::Kind::Function, static_cast<uint32_t>(assembly_.object.functions.size() - 1)};
  });
}

}  // namespace lutra::assembler
