#pragma once

#include <optional>

#include "vm/graph.h"

namespace lutra::vm {

/// A walk down a tree that is kept in arrays, or a search of a public table, has an index that only its
/// comparisons decide. It becomes the nested selections that it stands for, so that no index is refreshed.
/// Nothing if the window has none.
std::optional<Window> with_decisions_unfolded(const Window& window);

}  // namespace lutra::vm
