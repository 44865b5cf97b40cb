#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "vm/plan/dependencies.h"

namespace lutra::vm {

/// A step of the plan, for one of the records that run together.
struct Task {
  uint32_t step = 0;
  uint32_t lane = 0;
};

/// What the scheduler drives. Calls come from several threads at once.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual void run(Task task) = 0;
  /// With `spare_core` there is one task, and another thread will soon have nothing to do.
  virtual void refresh(std::span<const Task> tasks, bool spare_core) = 0;
};

/// Runs every step for `lanes` records on the threads of the caller's TBB arena. Ready refreshes are grouped
/// to share a pass over the key, but never so that a thread idles. `progress` is told the fraction done now
/// and then, from one thread at a time. Throws `Stopped` soon after a stop is requested.
void schedule(const Plan& plan, const Dependencies& dependencies, uint32_t lanes, Runner& runner,
              const std::stop_token& stop = {}, const std::function<void(double)>& progress = {});

}  // namespace lutra::vm
