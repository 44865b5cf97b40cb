#pragma once

#include <string>

#include "compiler/interface.h"

namespace lutra::compiler {

/// Source that follows the entry's file, and calls the entry on one object for each parameter. So it is clang
/// that deals with the calling convention, and that evaluates scales.
std::string wrapper_of(const Interface& interface, bool is_cpp);

}  // namespace lutra::compiler
