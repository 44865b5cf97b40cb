#pragma once

#include <map>

#include "vm/graph.h"
#include "vm/plan/stage.h"

namespace lutra::vm {

/// Why a line takes its time.
enum class Cause : uint8_t {
  // What the line computes on secrets.
  Logic,
  Sum,
  Comparison,
  Selection,
  Shift,
  Table,
  Product,
  Quotient,
  IndexedLoad,
  IndexedStore,
  ArraySelection,
  // What the plan shows.
  FreshInput,
  StoredState,
  Chain,  ///< Refreshes that wait for one another, so that threads idle.
};

/// A weight for each cause, by line.
using LineCauses = std::map<uint32_t, std::map<Cause, double>>;

/// What each line computes, weighed roughly by its CMuxes.
LineCauses operations_of(const Graph& graph);

/// Shares the seconds that `cost` gives each line of the stage among its causes, and adds them to `seconds`.
void add_causes(const Stage& stage, const LineCauses& operations, const Report& cost, LineCauses& seconds);

}  // namespace lutra::vm
