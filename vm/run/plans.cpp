#include "vm/run/plans.h"

#include "vm/backends/choose.h"

namespace lutra::vm {

Plans::Plans(const Job& job, const runtime::lhe::NoiseModel& noise, uint64_t window_weight)
    : job_(job),
      options_{job.sources, noise, job.optimise, job.threads, false, job.dispatch, job.for_throughput},
      window_weight_(window_weight),
      tracer_(job) {}

std::optional<uint32_t> Plans::resume(uint64_t steps, double noise) {
  tracer_.emplace(job_, false);
  while (tracer_->steps() < steps && !tracer_->finished()) tracer_->step();
  if (tracer_->steps() != steps) return std::nullopt;
  options_.sources.push_back({.fresh = false, .noise = noise});
  return tracer_->restore(options_.sources.size() - 1);
}

Plan Plans::next() {
  const uint64_t end = tracer_->graph().weight() + window_weight_;
  while (!tracer_->finished() && tracer_->graph().weight() < end) tracer_->step();
  finished_ = tracer_->finished();
  return plan_window(finished_ ? tracer_->finish(layout_) : tracer_->cut(), options_, carry_);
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
