#include <fmt/core.h>

#include "assembler/expression.h"

#include "assembler/fuzzing.h"
#include "isa/address.h"

namespace lutra::assembler {

constexpr uint64_t kMaxOperations = 200'000'000 / kFuzzingDivisor;

Number Evaluator::run(const std::vector<Step>& steps, std::span<const Number> arguments) {
  const Step* step = steps.data();
  const auto token = [&] { return lexer_.text().substr(step->offset, 1); };
  uint64_t operations = 0;
  try {
    for (size_t next = 0; next < steps.size(); ++operations) {
      step = &steps[next++];
      // clang-format off
      switch (step->kind) {
        case Step::Kind::Number:     stack_.push_back({step->operand, step->number_kind}); break;
        case Step::Kind::Address:    load_address(lexer_.text().substr(step->offset, step->operand)); break;
        case Step::Kind::Parameter:  stack_.push_back(arguments[step->operand]); break;
        case Step::Kind::Element:    load_element(assembly_.object.variables[step->operand]); break;
        case Step::Kind::Call:       call(assembly_.object.functions[step->operand]); break;
        case Step::Kind::Calculate:  apply(step->op); break;
        case Step::Kind::Truth:      stack_.back() = Number::of_integer(stack_.back().is_true()); break;
        case Step::Kind::Jump:       next = step->operand; break;
        case Step::Kind::JumpUnless: if (!pop().is_true()) next = step->operand; break;
      }
      // clang-format on
    }
  } catch (const ArithmeticError& error) {
    lexer_.fail(token(), error.what());
  }
  // Jumps only go forward, so one run cannot pass the limit by more than its own length.
  assembly_.operations += operations;
  if (assembly_.operations > kMaxOperations) {
    throw fatal_error(lexer_.place_of(token()),
                      "the expressions are over the limit of 200 million operations");
  }
  return pop();
}

Number Evaluator::pop() {
  const Number top = stack_.back();
  stack_.pop_back();
  return top;
}

void Evaluator::apply(Operator op) {
  if (!is_binary(op)) {
    stack_.back() = calculate(op, stack_.back());
    return;
  }
  const Number right = pop();
  stack_.back() = calculate(op, stack_.back(), right);
}

void Evaluator::load_address(std::string_view name) {
  const uint32_t variable = assembly_.names.look_up(lexer_, name, Entry::Kind::Variable).index;
  stack_.push_back(Number::of_integer(isa::address_of_variable(variable)));
}

void Evaluator::load_element(const isa::Variable& array) {
  stack_.back() = from_raw(array.values[checked_index(array, stack_.back().integer())], array.type);
}

/// A `.func` is tabulated where it is defined, so a call is one look-up however deep the calls behind it.
void Evaluator::call(const isa::Function& function) {
  try {
    uint64_t index = to_raw(pop(), function.parameters.back());
    if (function.parameters.size() == 2) index += 256 * to_raw(pop(), function.parameters.front());
    stack_.push_back(from_raw(result_of(function, index), function.result));
  } catch (const ArithmeticError& error) {
    throw ArithmeticError(fmt::format("in an argument of {}, {}", in_quotes(function.name), error.what()));
  }
}

uint64_t result_of(const isa::Function& function, size_t index) {
  const unsigned pieces = (width_of(function.result) + 15) / 16;
  uint64_t raw = 0;
  for (unsigned piece = pieces; piece-- > 0;) raw = raw << 16 | function.values[index * pieces + piece];
  return raw;
}

void append_result(isa::Function& function, uint64_t raw) {
  for (unsigned shift = 0; shift < width_of(function.result); shift += 16)
    function.values.push_back(static_cast<uint16_t>(raw >> shift));
}

uint32_t checked_index(const isa::Variable& array, Integer index) {
  if (index >= 0 && index < array.length) return static_cast<uint32_t>(index);
  throw ArithmeticError(fmt::format("index {} is out of range for {} (0 to {})", index, in_quotes(array.name),
                                    array.length - 1));
}

Number take_value(Lexer& lexer, Assembly& assembly) {
  return Evaluator(lexer, assembly).run(parse_expression(lexer, assembly));
}

Integer take_integer(Lexer& lexer, Assembly& assembly) {
  const std::string_view first = lexer.peek().text;
  const Number value = take_value(lexer, assembly);
  return blaming(lexer, lexer.since(first), [&] { return value.integer(); });
}

uint32_t take_count(Lexer& lexer, Assembly& assembly, std::string_view what, uint32_t highest) {
  const std::string_view first = lexer.peek().text;
  const Integer count = take_integer(lexer, assembly);
  if (count < 0 || count > highest)
    lexer.fail(lexer.since(first), fmt::format("{} of {} is out of range (0 to {})", what, count, highest));
  return static_cast<uint32_t>(count);
}

}  // namespace lutra::assembler
