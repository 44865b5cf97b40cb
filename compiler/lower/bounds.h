#pragma once

#include "compiler/interface.h"
#include "compiler/lower/llvm.h"

namespace lutra::compiler {

/// Stands with the bound at the head of a loop.
inline constexpr llvm::StringRef kLoopMark = "lutra.loop";
/// Stands where the body starts, with how many turns are left and the bound.
inline constexpr llvm::StringRef kTurnMark = "lutra.turn";

/// Gives a counter to each loop after a LUTRA_BOUND or a `loopbound` pragma. The code must be as clang left
/// it, since the names of its blocks tell where a body starts.
void count_bounded_loops(const Job& job, llvm::Module& module, const std::vector<Pragma>& pragmas);

}  // namespace lutra::compiler
