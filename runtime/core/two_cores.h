#pragma once

#include "runtime/kernels/kernels.h"

namespace lutra::runtime {

/// Blind rotations of which an idle TBB worker computes one half of every step. The worker may come
/// late or never, and is sent away if it falls behind, so the result never waits on it for long.
void blind_rotate_on_two_cores(const Rotation& rotation);

}  // namespace lutra::runtime
