#pragma once

#include <vector>

#include "assembler/expression.h"
#include "assembler/lexer.h"
#include "assembler/names.h"

namespace lutra::assembler {

/// Parses the directives that declare data. Each function takes what follows the directive's name.
class Declarations {
 public:
  explicit Declarations(Assembly& assembly) : assembly_(assembly) {}

  void variables(Lexer& lexer, isa::Storage storage);
  void registers(Lexer& lexer);
  void function(Lexer& lexer);

 private:
  /// An element that holds the address of a variable further down.
  struct LateElement {
    size_t index;
    std::vector<Step> steps;
  };

  uint32_t take_length(Lexer& lexer);
  isa::Variable take_shape(Lexer& lexer, Type type, isa::Storage storage);
  void declare(Lexer& lexer, Type type, isa::Storage storage);
  std::vector<LateElement> take_values(Lexer& lexer, isa::Variable& variable);
  std::vector<LateElement> take_elements(Lexer& lexer, isa::Variable& variable);
  void take_function_values(Lexer& lexer, isa::Variable& variable, uint32_t function);
  void finish_later(const Lexer& lexer, uint32_t index, std::vector<LateElement> elements);
  Entry add(const Lexer& lexer, std::string_view name, isa::Variable variable);

  Assembly& assembly_;
  uint64_t variable_bytes_ = 0;
};

}  // namespace lutra::assembler
