#pragma once

#include <span>

#include "compiler/source/syntax.h"

namespace lutra::compiler {

/// Finds the entry, and reads its parameters. A file is read again if the entry needs a template that it
/// never instantiates. Throws `ProgramError`.
Interface interface_of(const Job& job, std::span<Syntax> sources);

}  // namespace lutra::compiler
