#pragma once

#include <string>

#include "vm/interpreter.h"

namespace lutra::api {

/// What a `print` writes if it runs now. It never faults, since an encrypted run leaves it out: what cannot
/// be read is shown as `(invalid)`.
std::string printed_by(const isa::Instruction& print, const vm::Interpreter& machine);

}  // namespace lutra::api
