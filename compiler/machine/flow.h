#pragma once

#include "compiler/machine/code.h"

namespace lutra::compiler {

void remove_unreachable(Function& function);

/// Drops blocks that cannot be reached or that only jump, and parameters that always get one value. Joins
/// neighbours, and turns branches that spell one instruction into a selection. No code moves into or out of
/// a loop, and no other branch becomes a selection: the tracer learns from each side of a branch.
void tidy_flow(Function& function);

/// Drops pure instructions and parameters whose values are never needed. A load stays, since it may fault.
void remove_dead_code(Function& function);

}  // namespace lutra::compiler
