#pragma once

#include <optional>

#include "vm/rewrite/expressions.h"

namespace lutra::vm {

/// That both hold, as one condition or one gate, if the few gates behind them come to no more. Paths that
/// part and meet again in another order leave such gates, which only seem to depend on what came before.
std::optional<Condition> collapsed_conjunction(Graph& graph, Condition x, Condition y);

}  // namespace lutra::vm
