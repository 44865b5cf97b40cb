#pragma once

#include "vm/plan/plan.h"

namespace lutra::vm {

/// Cuts a plan into plans that run one after another, each importing what the last exports. The tables of
/// batch backends get plans of their own, marked `batched`, in which no step needs another. There are as few
/// as the longest chain of them allows. Other steps come as late as they can, so that little waits in memory.
std::vector<Plan> split_into_rounds(Plan plan);

}  // namespace lutra::vm
