#pragma once

#include "vm/run/compiled_job.h"

namespace lutra::vm {

/// What a run would give, found with no keys.
struct Estimate {
  Report
      report;  ///< Its seconds are those of the machine that the model was fitted on; see `on_this_machine`.
  Layout layout;  ///< Of the results, with their noise.
  LineCauses causes;
};

/// For `records` records that run together. Refuses what a run would.
Estimate estimate(CompiledJob& job, uint64_t records, const std::stop_token& stop = {});

/// `report` with its seconds scaled to this processor, and its planning included.
Report on_this_machine(Report report);

/// Both, for `job.dispatch.records` records, whose inputs have at least the noise of fresh ones.
Report estimate(Job job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop = {});

}  // namespace lutra::vm
