#pragma once

#include <functional>

#include "vm/optimise/planner.h"

namespace lutra::vm {

/// One way to run a window.
struct Draft {
  /// What a node takes on a table backend.
  struct Quote {
    bool taken = false;
    double seconds = 0;
    unsigned digits = 0;  ///< Those of its result that are not constant.
  };

  Plan plan;
  Carry carry;
  std::vector<Quote> quotes;  ///< By node; empty if no table backend took any.
};

/// Plans the window with a backend for each node that is left to `auto`, or with `lhe` if given none.
using Drafter = std::function<Draft(std::span<const Backend> choices)>;

/// The candidates that could be quicker than `lhe` anywhere: those whose narrow table, at this number of
/// records, costs less than the refreshes that it would save.
std::vector<Backend> contenders(const Dispatch& dispatch);

/// The quickest by the quotes of `lhe` alone, each contender alone, and a mixture chosen node by node.
Draft choose_backends(const Window& window, const PlanOptions& options, const Drafter& draft);

}  // namespace lutra::vm
