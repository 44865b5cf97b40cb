#pragma once

#include <span>

#include "compiler/source/syntax.h"

namespace lutra::compiler {

/// A function's definition.
struct Definition {
  std::string name;  ///< With its namespaces.
  CXCursor cursor;
  size_t source = 0;
  bool is_marked = false;
  bool is_for_parasol = false;
};

/// The function to run. Throws `ProgramError` if the rules leave none, or several.
Definition find_entry(const Job& job, std::span<const Syntax> sources);

}  // namespace lutra::compiler
