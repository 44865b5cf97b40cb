#pragma once

#include <cstdint>

#include "vm/job.h"

namespace lutra::vm {

/// Follows every path with no keys, and returns the instructions executed over all of them. Throws
/// `ProgramError` for a loop or recursion that only secret data can end, and past a limit.
uint64_t check(const isa::Object& object, const Memory& publics, uint64_t max_steps);

}  // namespace lutra::vm
