#pragma once

#include <span>

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Gives instructions their final operands: an access to a known element names it, a comparison is no wider
/// than its values, and a constant goes into a register where the instruction takes no other.
void choose_operands(Function& function, std::span<const Data> data);

}  // namespace lutra::compiler
