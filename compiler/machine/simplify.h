#pragma once

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Makes a function what a careful assembly programmer would write. LLVM's own passes are no good for this:
/// they delete faults as undefined behaviour, and merge two public addresses or factors into a secret one.
void simplify(Function& function);

}  // namespace lutra::compiler
