#pragma once

#include "vm/optimise/planner.h"

namespace lutra::vm {

/// The candidates that could be quicker than `lhe` anywhere: those whose narrow table, at this number of
/// records, costs less than the refreshes that it would save.
std::vector<Backend> contenders(const Dispatch& dispatch);

/// `make_plan`, with each node on its backend. For those that are left to `auto`, it takes the quickest by
/// the quotes of `lhe` alone, each contender alone, and a mixture chosen node by node.
Plan plan_window(const Window& window, const PlanOptions& options, Carry& carry);

}  // namespace lutra::vm
