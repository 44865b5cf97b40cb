#pragma once

#include "compiler/source/syntax.h"

namespace lutra::compiler {

/// Adds to `parameter` every number that a value of `type` holds. `path` is the way to that value. Throws
/// `ProgramError` for what cannot be an input or an output.
void add_members(const Job& job, Parameter& parameter, CXType type, Member path);

}  // namespace lutra::compiler
