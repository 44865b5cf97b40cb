#pragma once

#include <span>

#include "compiler/source/syntax.h"

namespace lutra::compiler {

/// Finds the entry, and reads its parameters. Throws `ProgramError`.
Interface interface_of(const Job& job, std::span<const Syntax> sources);

}  // namespace lutra::compiler
