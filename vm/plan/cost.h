#pragma once

#include "runtime/lhe/evaluator.h"
#include "runtime/lhe/noise.h"
#include "vm/plan/dependencies.h"
#include "vm/report.h"

namespace lutra::vm {

/// Seconds on one core of an AMD EPYC (Zen 3, AVX2), while the other is busy too. A batch of
/// refreshes pays once for the pass over the keys.
inline constexpr double kCmuxTime = 22e-6, kExpandBitTime = 170e-6, kRefreshTime = 6.1e-3, kPassTime = 2.5e-3;

/// One core's time for a refresh that shares its pass.
constexpr double refresh_seconds() { return kRefreshTime + kPassTime / runtime::lhe::Evaluator::kMaxBatch; }
inline constexpr auto kRefreshCmuxes = static_cast<unsigned>(refresh_seconds() / kCmuxTime);
/// About what one bit adds to a tall sum: its CMuxes, and its share of the refreshes.
inline constexpr size_t kCmuxesATerm = 8;

/// For a form of that many bits, if it takes a quarter of those in each block that it reads.
constexpr double weighing_seconds(size_t bits) { return 30e-6 + 0.4e-6 * static_cast<double>(bits); }

/// One core's seconds for a step; for a refresh, without the pass.
double time_of(const Plan& plan, const Step& step);

/// Counts a plan's work, bounds its chance of failure, and predicts its time on `threads` threads of the
/// machine that the model was fitted on.
Report cost_of(const Plan& plan, const Dependencies& dependencies, const runtime::lhe::NoiseModel& noise,
               unsigned threads);

/// The seconds for `lanes` records that run together.
double predict_time(const Plan& plan, const Dependencies& dependencies, unsigned threads, size_t lanes = 1);

/// Of a batched plan, for all of `records`.
Report cost_of_batch(const Plan& plan, uint64_t records, unsigned threads);

/// The bound on a page of the plan's once it is in a byte string with other records, and before it is
/// rounded.
double packed_noise(const Plan& plan, const runtime::lhe::NoiseModel& noise);

}  // namespace lutra::vm
