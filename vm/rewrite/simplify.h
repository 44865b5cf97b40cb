#pragma once

#include "vm/graph.h"

namespace lutra::vm {

/// The window in the forms that the planner is best at, so that ways of writing one thing cost alike. Nodes
/// that are bound to a table backend stay as they are.
Window simplified(const Window& window);

}  // namespace lutra::vm
