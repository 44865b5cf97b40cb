#pragma once

#include "runtime/table_backend.h"
#include "vm/backends/function.h"

namespace lutra::vm {

/// A table as functions of one bit each. Variables 1 to n are the table's inputs, and the steps follow.
/// Steps with the same inputs are evaluated together.
struct Netlist {
  std::vector<Function> steps;
  Signals outputs;
  double seconds = 0;  ///< By the backend's quotes, as a share of a full batch.
};

/// The cheapest way that was found for a backend to evaluate `values`, which have at most 8 bits of index
/// and `width` bits each: whole, or as narrower tables.
Netlist split_table(const std::vector<uint16_t>& values, unsigned width, const runtime::TableQuotes& quotes);

}  // namespace lutra::vm
