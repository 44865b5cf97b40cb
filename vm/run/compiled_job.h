#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "vm/plan/causes.h"
#include "vm/plan/stage.h"
#include "vm/run/plans.h"

namespace lutra::vm {

/// The most memory that a program's plans keep between groups of records and between runs.
inline constexpr size_t kPlanBudget = size_t{64} << 20;

/// A window, ready to run.
struct PlannedWindow {
  Stage stage;
  uint64_t steps = 0;                       ///< The tracer's, at its end.
  std::optional<Layout> layout;             ///< Of the results, in the last window alone.
  std::optional<Plans::Boundary> boundary;  ///< At the end of any other, if boundaries were asked for.
  LineCauses operations;
};

/// How a job is cut into windows.
struct Windowing {
  uint64_t weight = Plans::kWindowWeight;
  bool has_boundaries = false;  ///< For snapshots.

  auto operator<=>(const Windowing&) const = default;
};

/// A job's windows from the first on, and the planner that goes on after them. Once it has the last window it
/// never changes, and any number of runs may share it.
struct WindowList {
  WindowList(const Job& job, const runtime::lhe::NoiseModel& noise, uint64_t weight)
      : plans(job, noise, weight) {}

  Plans plans;
  std::vector<std::shared_ptr<const PlannedWindow>> windows;
  size_t bytes = 0;
};

/// A job that has passed its check, with the plans that have been made for it. It is thread-safe.
class CompiledJob {
 public:
  /// Throws `ProgramError` for a program that is refused, and `FileError` for an input that is too noisy.
  /// The job's object must outlive this.
  CompiledJob(Job job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop = {});

  const Job& job() const { return job_; }
  const runtime::lhe::Parameters& parameters() const { return parameters_; }
  const runtime::lhe::NoiseModel& noise() const { return noise_; }
  /// About the instructions that the tracer will execute.
  uint64_t steps() const { return steps_; }
  /// Throws `FileError` for more than a refresh can take.
  void check_noise(double variance) const;

  /// What has been kept, or else an empty list. An unfinished one is the caller's alone.
  std::shared_ptr<WindowList> take(Windowing windowing);
  void keep(Windowing windowing, std::shared_ptr<WindowList> list);
  /// The plan, if one has been kept that is a single window.
  std::shared_ptr<const PlannedWindow> only_window() const;
  size_t bytes() const;

 private:
  Job job_;
  runtime::lhe::Parameters parameters_;
  runtime::lhe::NoiseModel noise_;
  uint64_t steps_ = 0;
  mutable std::mutex mutex_;
  std::map<Windowing, std::shared_ptr<WindowList>> kept_;
};

/// The compiled jobs of one object, the most recently used first, within `kPlanBudget`. It is thread-safe.
class PlanCache {
 public:
  /// Throws as `CompiledJob` does.
  std::shared_ptr<CompiledJob> compile(const Job& job, const runtime::lhe::Parameters& parameters,
                                       const std::stop_token& stop = {});
  /// Forgets the least recently used jobs until the rest fit. Jobs grow as they are planned.
  void trim();
  size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<CompiledJob>> jobs_;
};

}  // namespace lutra::vm
