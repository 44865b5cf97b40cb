#pragma once

#include "runtime/lhe/noise.h"
#include "vm/plan/dependencies.h"
#include "vm/report.h"

namespace lutra::vm {

/// Counts a plan's work, bounds its chance of failure, and predicts its time on `threads` threads of the
/// machine that the model was fitted on.
Report cost_of(const Plan& plan, const Dependencies& dependencies, const runtime::lhe::NoiseModel& noise,
               unsigned threads);

/// The seconds for `lanes` records that run together.
double predict_time(const Plan& plan, const Dependencies& dependencies, unsigned threads, size_t lanes = 1);

/// Of a batched plan, for all of `records`.
Report cost_of_batch(const Plan& plan, uint64_t records, unsigned threads);

/// One core's time for a refresh that shares its pass over the keys.
double refresh_seconds();

}  // namespace lutra::vm
