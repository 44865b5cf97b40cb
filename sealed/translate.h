#pragma once

#include "sealed/bytecode.h"

namespace lutra::sealed {

/// Each call's way back is a byte, and two instruction numbers are taken.
inline constexpr unsigned kMaxCalls = 254;
/// A call deeper than this faults.
inline constexpr unsigned kMaxDepth = 255;

/// A verified object as bytecode of the smallest class that it fits, from `least` on. Throws `ProgramError`,
/// with the limit, if it fits none.
Bytecode translate(const isa::Object& object, SizeClass least = SizeClass::Tiny);

}  // namespace lutra::sealed
