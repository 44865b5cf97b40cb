#include "assembler/declarations.h"

#include <fmt/core.h>

#include <algorithm>

#include "assembler/expression.h"

namespace lutra::assembler {
namespace {

constexpr std::string_view kArrayLimit = "the array is over the limit of 16,777,216 elements";
constexpr size_t kMaxDimensions = 32;

/// Of each element of the first dimension.
uint32_t row_length(const isa::Variable& variable) {
  uint32_t length = 1;
  for (size_t i = 1; i < variable.notation.dimensions.size(); ++i)
    length *= variable.notation.dimensions[i].length;
  return length;
}

/// Takes `true` or `false`, unless the program has a meaning of its own for it.
std::optional<bool> take_truth(Lexer& lexer, const Names& names) {
  const std::string_view word = lexer.peek().text;
  if ((word != "true" && word != "false") || names.find(word) != nullptr) return std::nullopt;
  return lexer.take() == "true";
}

/// Gives the parameters' names, and adds their types to `function`.
std::vector<std::string_view> take_parameters(Lexer& lexer, isa::Function& function) {
  std::vector<std::string_view> names;
  unsigned bits = 0;
  lexer.expect("(");
  do {
    function.parameters.push_back(lexer.take_type());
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
  const size_t count = has_two || isa::width_of(function.parameters[0]) == 16 ? 65536 : 256;
  Evaluator evaluator(lexer, assembly);
  std::array<Number, 2> arguments;
  try {
    for (size_t index = 0; index < count; ++index) {
      arguments = {from_raw(has_two ? index >> 8 : index, function.parameters.front()),
                   from_raw(index & 0xff, function.parameters.back())};
      append_result(function, blaming(lexer, body, [&] {
                      return to_raw(evaluator.run(steps, arguments), function.result);
                    }));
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
  const Integer length = take_integer(lexer, assembly_);
  if (length < 1)
    lexer.fail(lexer.since(first), fmt::format("an array needs at least one element, not {}", length));
  if (length > isa::kMaxArrayLength) lexer.fail(lexer.since(first), std::string(kArrayLimit));
  return static_cast<uint32_t>(length);
}

Entry Declarations::add(const Lexer& lexer, std::string_view name, isa::Variable variable) {
  variable_bytes_ += isa::size_in_bytes(variable);
  if (variable_bytes_ > isa::kMaxVariableBytes) {
    throw fatal_error(lexer.place_of(name), "the variables are over the limit of 64 MiB");
  }
  if (variable.storage == isa::Storage::Const || !variable.values.empty())
    variable.values.resize(variable.length);
  std::vector<Dimension>& dimensions = variable.notation.dimensions;
  if (dimensions.size() == 1 && dimensions[0].part == std::ranges::count(variable.name, '.'))
    dimensions.clear();
  assembly_.object.variables.push_back(std::move(variable));
  return {Entry::Kind::Variable, static_cast<uint32_t>(assembly_.object.variables.size() - 1)};
}

/// Takes `m[4][3]` or `orders[8].price`. A `[]` that the values will fill leaves the length at 0.
isa::Variable Declarations::take_shape(Lexer& lexer, Type type, isa::Storage storage) {
  const std::string_view first = lexer.expect_variable("a variable's name");
  isa::Variable variable{std::string(unquoted(first)), type, storage};
  std::vector<Dimension>& dimensions = variable.notation.dimensions;
  const bool may_have_values = storage == isa::Storage::Const || storage == isa::Storage::Var;
  uint64_t elements = 1;
  while (lexer.accept("[")) {
    if (dimensions.size() == kMaxDimensions)
      lexer.fail(first, fmt::format("the array is over the limit of {} dimensions", kMaxDimensions));
    const bool is_open = may_have_values && dimensions.empty() && lexer.at("]");
    dimensions.push_back(
        {is_open ? 0 : take_length(lexer), static_cast<uint32_t>(std::ranges::count(variable.name, '.'))});
    lexer.expect("]");
    elements *= std::max(1U, dimensions.back().length);
    if (elements > isa::kMaxArrayLength) lexer.fail(lexer.since(first), std::string(kArrayLimit));
    while (lexer.at(Token::Kind::Directive)) variable.name += lexer.take();
  }
  variable.is_array = !dimensions.empty();
  variable.length = variable.is_array ? dimensions[0].length * row_length(variable) : 1;
  return variable;
}

void Declarations::declare(Lexer& lexer, Type type, isa::Storage storage) {
  const std::string_view written = lexer.peek().text;
  isa::Variable variable;
  try {
    variable = take_shape(lexer, type, storage);
  } catch (const SourceError&) {
    assembly_.names.give_up_on(lexer, written);
    throw;
  }
  const std::string name = variable.name;
  assembly_.names.define(lexer, written, name, [&] {
    std::vector<LateElement> late;
    if (storage == isa::Storage::Const || variable.length == 0 || lexer.at("="))
      late = take_values(lexer, variable);
    if (variable.length == 0) {
      const uint32_t row = row_length(variable);
      const uint32_t rows = variable.notation.dimensions[0].length = (variable.values.size() + row - 1) / row;
      if (rows == 0) lexer.fail(written, "an array needs at least one element");
      variable.length = rows * row;
      if (variable.length > isa::kMaxArrayLength) lexer.fail(written, std::string(kArrayLimit));
    }
    Entry entry = add(lexer, written, std::move(variable));
    if (!late.empty()) finish_later(lexer, entry.index, std::move(late));
    return entry;
  });
}

void Declarations::variables(Lexer& lexer, isa::Storage storage) {
  const Type type = lexer.take_type();
  do {
    declare(lexer, type, storage);
  } while (lexer.accept(","));
}

void Declarations::registers(Lexer& lexer) {
  const Type type = lexer.take_type();
  isa::Object& object = assembly_.object;
  do {
    const std::string_view name = lexer.expect_name("a register's name");
    assembly_.names.define(lexer, name, [&] {
      if (lexer.at("[")) lexer.fail(lexer.peek().text, "a register is not an array; declare a .var");
      if (lexer.at("=")) lexer.fail(lexer.peek().text, "a register starts at 0; give it a value with mov");
      object.registers.push_back({std::string(name), type});
      return Entry{.kind = Entry::Kind::Register,
                   .registers = {{0, object.register_at(object.register_count() - 1)}}};
    });
  } while (lexer.accept(","));
}

std::vector<Declarations::LateElement> Declarations::take_values(Lexer& lexer, isa::Variable& variable) {
  if (variable.storage != isa::Storage::Const && variable.storage != isa::Storage::Var)
    lexer.fail(lexer.peek().text, "only a .const or a .var is declared with a value");
  lexer.expect("=");
  const Entry* entry = assembly_.names.find(lexer.peek().text);
  if (variable.is_array && entry != nullptr && entry->kind == Entry::Kind::Function &&
      lexer.following() == '\0') {
    take_function_values(lexer, variable, entry->index);
    return {};
  }
  return take_elements(lexer, variable);
}

std::vector<Declarations::LateElement> Declarations::take_elements(Lexer& lexer, isa::Variable& variable) {
  // After a scalar `.var`'s value, a comma starts the next variable.
  const bool takes_list = variable.is_array || variable.storage == isa::Storage::Const;
  std::vector<LateElement> late;
  Evaluator evaluator(lexer, assembly_);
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
    } else if (const auto truth =
                   variable.type == Type::Bool ? take_truth(lexer, assembly_.names) : std::nullopt) {
      append(Number::of_integer(*truth));
    } else if (auto steps = parse_expression(lexer, assembly_); looks_ahead(steps, lexer, assembly_)) {
      late.push_back({variable.values.size(), std::move(steps)});
      append({});
    } else {
      append(evaluator.run(steps));
    }
  } while (takes_list && lexer.accept(","));
  return late;
}

void Declarations::finish_later(const Lexer& lexer, uint32_t index, std::vector<LateElement> elements) {
  assembly_.unfinished.insert(index);
  assembly_.defer(lexer, [this, index, late = std::move(elements)](const Lexer& again) {
    isa::Variable& variable = assembly_.object.variables[index];
    Evaluator evaluator(again, assembly_);
    for (const LateElement& element : late) {
      variable.values[element.index] = blaming(again, again.text().substr(element.steps[0].offset, 1), [&] {
        return to_raw(evaluator.run(element.steps), variable.type);
      });
    }
    assembly_.unfinished.erase(index);
  });
}

void Declarations::take_function_values(Lexer& lexer, isa::Variable& variable, uint32_t function) {
  const auto offset = static_cast<uint32_t>(lexer.offset());
  const std::string_view name = lexer.take();
  const isa::Function& formula = assembly_.object.functions[function];
  if (formula.parameters.size() != 1) lexer.fail(name, "only a .func of one parameter can fill an array");
  const size_t count = variable.length != 0 ? variable.length : size_t{1} << width_of(formula.parameters[0]);
  const std::vector<Step> call = {{Step::Kind::Parameter, {}, {}, offset, 0},
                                  {Step::Kind::Call, {}, {}, offset, function}};
  Evaluator evaluator(lexer, assembly_);
  for (size_t index = 0; index < count; ++index) {
    const std::array arguments = {Number::of_integer(index)};
    try {
      variable.values.push_back(to_raw(evaluator.run(call, arguments), variable.type));
    } catch (const ArithmeticError& error) {
      lexer.fail(name, fmt::format("in {}({}): {}", name, index, error.what()));
    }
  }
}

void Declarations::function(Lexer& lexer) {
  const isa::Type result = lexer.take_type();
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
