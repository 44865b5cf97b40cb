#pragma once

#include <optional>

#include "vm/graph.h"

namespace lutra::vm {

/// Linear recurrences, totals that are reduced as they grow, and totals whose terms share a factor or
/// exclude one another, each become one plain sum.
/// Nothing if the window has none.
std::optional<Window> with_totals_gathered(const Window& window);

}  // namespace lutra::vm
