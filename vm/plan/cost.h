#pragma once

#include "runtime/lhe/noise.h"
#include "vm/plan/dependencies.h"
#include "vm/report.h"

namespace lutra::vm {

/// Counts a plan's work, bounds its chance of failure, and predicts its time on `threads` threads of the
/// machine that the model was fitted on.
Report cost_of(const Plan& plan, const Dependencies& dependencies, const runtime::lhe::NoiseModel& noise,
               unsigned threads);

}  // namespace lutra::vm
