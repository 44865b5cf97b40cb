#pragma once

#include "runtime/lhe/noise.h"
#include "vm/report.h"
#include "vm/run/executor.h"

namespace lutra::vm {

/// A window's plan with all that follows from it.
class Stage {
 public:
  Stage(Plan plan, const runtime::lhe::NoiseModel& noise, unsigned threads);

  /// For `records` that run together; the seconds are predicted.
  Report cost(uint64_t records = 1) const;
  /// How many records keep the threads busy and fill the batch backends' passes, as far as memory allows.
  size_t lanes() const;
  double page_noise() const { return parts_.back().plan.page_noise; }

  /// A batch backend's tables run for all of `lanes` at once, and other steps for a few at a time.
  void run(Executor& executor, std::span<Executor::Lane> lanes, const Executor::Sink& sink = {},
           const std::stop_token& stop = {}, const std::function<void(double)>& progress = {}) const;

 private:
  struct Part {
    Plan plan;
    Dependencies dependencies;
    Report cost;  ///< Of one record, unless the plan is batched.
  };

  size_t lanes_for(const Part& part) const;
  Report cost_of_part(const Part& part, uint64_t records) const;

  unsigned threads_;
  std::vector<Part> parts_;
};

}  // namespace lutra::vm
