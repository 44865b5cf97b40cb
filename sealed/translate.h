#pragma once

#include <optional>

#include "sealed/bytecode.h"
#include "vm/bounds.h"

namespace lutra::sealed {

/// Each call's way back is a byte, and two instruction numbers are taken.
inline constexpr unsigned kMaxCalls = 254;

/// A verified object as bytecode of the smallest class that it fits, from `least` on. Throws `ProgramError`,
/// with the limit if it fits none, and with the line of what bytecode cannot do. `bounds` are those that the
/// check has found, for a program with a default bound.
Bytecode translate(const isa::Object& object, SizeClass least = SizeClass::Tiny,
                   const std::optional<vm::Bounds>& bounds = std::nullopt);

}  // namespace lutra::sealed
