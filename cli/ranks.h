#pragma once

#include "cli/arguments.h"

namespace lutra::cli {

/// Calls `command`. Under an MPI launcher it is given the cluster, only rank 0 speaks, and a rank that fails
/// ends them all.
Status on_every_rank(const Arguments& arguments, Command command);

}  // namespace lutra::cli
