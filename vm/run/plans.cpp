#include "vm/run/plans.h"

#include <algorithm>

#include "lutra/error.h"
#include "vm/backends/choose.h"
#include "vm/plan/cost.h"

namespace lutra::vm {

Plans::Plans(const Job& job, const runtime::lhe::NoiseModel& noise, uint64_t window_weight)
    : job_(job),
      options_{job.sources, noise, job.optimise, job.threads, false, job.dispatch, job.for_throughput},
      window_weight_(window_weight),
      tracer_(job) {}

std::optional<uint32_t> Plans::resume(uint64_t steps, double noise, const std::stop_token& stop) {
  tracer_.emplace(job_, false);
  while (tracer_->steps() < steps && !tracer_->finished()) step(stop);
  if (tracer_->steps() != steps) return std::nullopt;
  options_.sources.push_back({.fresh = false, .noise = noise});
  return tracer_->restore(options_.sources.size() - 1);
}

void Plans::step(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Stopped("planning was stopped");
  tracer_->step();
}

Plan Plans::next(const std::stop_token& stop) {
  // Cutting costs in proportion to what is carried, so a full window has several times as much that is new.
  const uint64_t carried = tracer_->graph().weight();
  const uint64_t end = carried + std::max(window_weight_, window_weight_ >= kWindowWeight ? 4 * carried : 0);
  const auto stretched_end = carried + static_cast<uint64_t>(stretch_ * static_cast<double>(window_weight_));
  const auto has_room = [&](const Graph& graph) {
    return graph.weight() < end ||
           (graph.weight() < stretched_end && graph.nodes().size() < kMostStretch * window_weight_);
  };
  while (!tracer_->finished() && has_room(tracer_->graph())) step(stop);
  finished_ = tracer_->finished();
  steps_ = tracer_->steps();
  const Window window = finished_ ? tracer_->finish(layout_) : tracer_->cut();
  if (finished_) tracer_.reset();
  operations_ = operations_of(window.graph);
  PlanOptions options = options_;
  options.stop = stop;
  Plan plan = plan_window(window, options, carry_);
  if (!finished_ && window_weight_ >= kWindowWeight) stretch_after(plan);
  return plan;
}

/// Each cut costs the refresh of what is carried, so a window that came out short is followed by a longer
/// one.
void Plans::stretch_after(const Plan& plan) {
  constexpr double kRefreshesAWeight = 0.25;
  double seconds = refresh_seconds();
  for (const Step& step : plan.steps) seconds += time_of(plan, step);
  const double wanted = kRefreshesAWeight * refresh_seconds() * static_cast<double>(window_weight_);
  stretch_ = std::clamp<double>(stretch_ * wanted / seconds, 1, kMostStretch);
}

Plans::Boundary Plans::boundary() {
  Boundary boundary{.steps = tracer_->steps(), .carry = carry_};
  boundary.window = tracer_->snapshot(boundary.bytes);
  return boundary;
}

Plan Plans::pack(const Boundary& boundary) const {
  Carry carry = boundary.carry;
  return plan_window(boundary.window, options_, carry);
}

}  // namespace lutra::vm
