#pragma once

#include <tbb/task_group.h>

#include <functional>

#include "vm/run/compiled_job.h"

namespace lutra::vm {

/// One pass over a job's windows. They come from what the job has kept, or else each is planned while the
/// caller runs the one before, in the caller's TBB arena. The job keeps them all if they fit `kPlanBudget`;
/// if not, only two are in memory at a time.
class WindowStream {
 public:
  /// `job` must outlive this.
  WindowStream(CompiledJob& job, Windowing windowing, const std::stop_token& stop);
  ~WindowStream();

  /// Before the first `next`, as `Plans::resume`.
  std::optional<uint32_t> resume(uint64_t steps, double noise);

  /// Until one has a layout. Throws `Stopped` soon after a stop is requested.
  std::shared_ptr<const PlannedWindow> next();
  /// Plans the first window and no more, and leaves it with the job for the next stream to go on from.
  std::shared_ptr<const PlannedWindow> first() &&;

  /// Its pages are the boundary's secrets. It works after a stop too.
  Stage pack(const Plans::Boundary& boundary) const;
  /// What the windows that have been handed out took to plan, on whichever thread.
  double planning_seconds() const { return planning_seconds_; }

 private:
  void plan_another();
  void await_another();

  CompiledJob& job_;
  Windowing windowing_;
  std::shared_ptr<WindowList> list_;
  size_t position_ = 0;
  bool is_kept_ = true;
  double planning_seconds_ = 0;

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> pass_on_;
  tbb::task_group planner_;
  bool is_planning_ =
      false;  ///< Until it has been waited for, the task alone touches the next two and the plans.
  std::shared_ptr<const PlannedWindow> ahead_;
  double ahead_seconds_ = 0;
};

}  // namespace lutra::vm
