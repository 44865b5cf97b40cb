#pragma once

#include <stop_token>

#include "runtime/lhe/noise.h"
#include "vm/graph.h"
#include "vm/job.h"
#include "vm/optimise/carry.h"
#include "vm/optimise/table_lowering.h"

namespace lutra::vm {

struct PlanOptions {
  std::vector<Layout> sources;  ///< Only their freshness and noise count.
  runtime::lhe::NoiseModel noise;
  bool optimise = true;
  unsigned threads = 1;
  /// Leaves every bit of the live words as a selector, as a benchmark needs.
  bool ready = false;
  Dispatch dispatch;
  bool for_throughput = false;  ///< As in `Job`.
  std::stop_token stop;         ///< Planning throws `Stopped` soon after a request.
};

/// Plans a window whose `Carried` nodes are the values of `carry`, and replaces that by its own live values.
/// Without `tables`, every node runs on `lhe`.
Plan make_plan(const Window& window, const PlanOptions& options, Carry& carry,
               const MakeTableLowering& tables = {});

}  // namespace lutra::vm
