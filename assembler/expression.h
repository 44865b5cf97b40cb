#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "assembler/lexer.h"
#include "assembler/names.h"
#include "assembler/number.h"

namespace lutra::assembler {

/// One step of a stack machine. An expression is a flat list of them, so that neither running it nor
/// freeing it recurses, however long it is.
struct Step {
  enum class Kind : uint8_t { Number, Address, Parameter, Element, Call, Calculate, Truth, Jump, JumpUnless };
  Kind kind = Kind::Number;
  Operator op = Operator::Plus;
  Number::Kind number_kind = Number::Kind::Natural;
  uint32_t offset = 0;  ///< Of its token, in the lexer's text.
  /// A number's bits; a parameter, variable, function or step; or the length of the name in `address()`.
  uint64_t operand = 0;
};

/// Takes an expression. Its names are resolved now, with `parameters` hiding the program's own.
std::vector<Step> parse_expression(Lexer& lexer, const Assembly& assembly,
                                   std::span<const std::string_view> parameters = {});

/// Takes the `+ a - b` that follows a register in an index.
std::vector<Step> parse_offset(Lexer& lexer, const Assembly& assembly);

/// Runs expressions that were parsed from `lexer`, within the program's limit on operations.
class Evaluator {
 public:
  Evaluator(const Lexer& lexer, Assembly& assembly) : lexer_(lexer), assembly_(assembly) {}

  Number run(const std::vector<Step>& steps, std::span<const Number> arguments = {});

 private:
  void load_address(std::string_view name);
  void load_element(const isa::Variable& array);
  void call(const isa::Function& function);
  void apply(Operator op);
  Number pop();

  const Lexer& lexer_;
  Assembly& assembly_;
  std::vector<Number> stack_;
};

/// Runs `action`, and blames `part` of the statement for any `ArithmeticError`.
template <class Action>
auto blaming(const Lexer& lexer, std::string_view part, const Action& action) {
  try {
    return action();
  } catch (const ArithmeticError& error) {
    lexer.fail(part, error.what());
  }
}

/// Throws unless the variable `name`, just taken, is followed by an index exactly if it is an array.
void check_indexing(const Lexer& lexer, std::string_view name, const isa::Variable& variable);

/// Throws `ArithmeticError` if the array has no such element.
uint32_t checked_index(const isa::Variable& array, Integer index);

/// Whether the expression takes the address of a variable that is not yet defined.
bool looks_ahead(const std::vector<Step>& steps, const Lexer& lexer, const Assembly& assembly);

/// A `.func`'s results are kept in 16-bit pieces, low first. Only those of one piece reach an object.
uint64_t result_of(const isa::Function& function, size_t index);
void append_result(isa::Function& function, uint64_t raw);

/// Takes an expression and gives its value.
Number take_value(Lexer& lexer, Assembly& assembly);
Integer take_integer(Lexer& lexer, Assembly& assembly);
/// Takes an integer from 0 to `highest`. `what` names it in the refusal of any other.
uint32_t take_count(Lexer& lexer, Assembly& assembly, std::string_view what, uint32_t highest = UINT32_MAX);

}  // namespace lutra::assembler
