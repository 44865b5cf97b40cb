#pragma once

#include "vm/rewrite/choices.h"
#include "vm/rewrite/selections.h"

namespace lutra::vm {

/// The value of a chain, if there is a better way to it than one selection after another. `result` is the
/// node that ended it.
std::optional<Value> value_of_exits(Graph& graph, const NewUses& uses, ExitChain chain, const Node& result);

}  // namespace lutra::vm
