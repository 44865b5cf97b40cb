#pragma once

#include "assembler/lexer.h"
#include "assembler/names.h"

namespace lutra::assembler {

/// Parses the directives that declare data. Each function takes what follows the directive's name.
class Declarations {
 public:
  explicit Declarations(Assembly& assembly) : assembly_(assembly) {}

  void variables(Lexer& lexer, isa::Storage storage);
  void constant(Lexer& lexer);
  void function(Lexer& lexer);

 private:
  uint32_t take_length(Lexer& lexer);
  void take_elements(Lexer& lexer, isa::Variable& variable);
  void take_function_values(Lexer& lexer, isa::Variable& variable, uint32_t function);
  Entry add(const Lexer& lexer, std::string_view name, isa::Variable variable);

  Assembly& assembly_;
  uint64_t variable_bytes_ = 0;
};

}  // namespace lutra::assembler
