#pragma once

#include <span>

#include "runtime/lhe/noise.h"
#include "vm/graph.h"
#include "vm/job.h"
#include "vm/optimise/carry.h"

namespace lutra::vm {

struct PlanOptions {
  std::vector<Layout> sources;  ///< Only their freshness and noise count.
  runtime::lhe::NoiseModel noise;
  bool optimise = true;
  unsigned threads = 1;
  /// Leaves every bit of the live words as a selector, as a benchmark needs.
  bool ready = false;
  Dispatch dispatch;
  bool in_company = false;  ///< As in `Job`.
};

/// Plans a window whose `Carried` nodes are the values of `carry`, and replaces that by its own live values.
Plan make_plan(const Window& window, const PlanOptions& options, Carry& carry);

}  // namespace lutra::vm
