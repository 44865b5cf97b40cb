#pragma once

#include <optional>

#include "vm/graph.h"

namespace lutra::vm {

/// The guards of a loop's turns each wait for the one before. Here the turn that is the first to fail is
/// found once, and each guard compares that number with its own. That is for long chains of guards.
/// Nothing if the window has none.
std::optional<Window> with_guards_counted(const Window& window);

}  // namespace lutra::vm
