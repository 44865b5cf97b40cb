#pragma once

#include <string>

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Simplifies the functions, gives them registers, and writes the program as assembly.
std::string assembly_of(Code code);

}  // namespace lutra::compiler
