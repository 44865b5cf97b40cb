#pragma once

#include <span>
#include <vector>

#include "vm/optimise/circuit.h"

namespace lutra::vm {

/// What of a circuit gets evaluated.
struct Demand {
  std::vector<bool> leaves;
  std::vector<double> uses;     ///< How many CMuxes each selector steers.
  std::vector<uint32_t> homes;  ///< For each selector, the one whose refresh makes it: mostly itself.
};

/// Decides for each open cut that `leaves` and `selectors` depend on whether to refresh it, and lets lone
/// bits share refreshes wherever there are more of those at once than `threads` can take.
Demand settle(Circuit& circuit, std::span<const Turned> leaves, std::span<const uint32_t> selectors,
              unsigned threads);

}  // namespace lutra::vm
