#pragma once

#include <optional>

#include "vm/optimise/planner.h"
#include "vm/plan/causes.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {

/// The plans of a job's windows, made one at a time, so that memory follows the live data and not the
/// length of the run. The job must have passed `check`, and outlive this.
class Plans {
 public:
  /// A window ends at this `Graph::weight`: some seconds of work.
  static constexpr uint64_t kWindowWeight = 4096;

  Plans(const Job& job, const runtime::lhe::NoiseModel& noise, uint64_t window_weight = kWindowWeight);

  /// A window's start, from which the live secrets can be packed even after later windows were planned.
  struct Boundary {
    uint64_t steps = 0;
    uint32_t bytes = 0;
    Window window;
    Carry carry;
  };

  /// Before the first `next`: skips to a boundary, whose secrets are one more input file. Returns the bytes
  /// that a record of that must have, or nothing if the program does not get that far.
  std::optional<uint32_t> resume(uint64_t steps, double noise, const std::stop_token& stop = {});

  bool finished() const { return finished_; }
  /// Throws `Stopped` soon after a stop is requested, and is then of no use but to `pack`.
  Plan next(const std::stop_token& stop = {});
  uint64_t steps() const { return steps_; }
  /// What the lines of the last plan compute.
  const LineCauses& operations() const { return operations_; }
  /// Of the last plan's pages.
  const Layout& layout() const { return layout_; }

  Boundary boundary();
  /// Its pages are the boundary's secrets. It reads what the plan before the boundary exported.
  /// Another thread may be in `next`.
  Plan pack(const Boundary& boundary) const;

 private:
  static constexpr uint64_t kMostStretch = 8;

  void step(const std::stop_token& stop);
  void stretch_after(const Plan& plan);

  const Job& job_;
  PlanOptions options_;
  uint64_t window_weight_;
  double stretch_ = 1;            ///< Of the next window.
  std::optional<Tracer> tracer_;  ///< Until the end.
  uint64_t steps_ = 0;
  LineCauses operations_;
  Carry carry_;
  Layout layout_;
  bool finished_ = false;
};

}  // namespace lutra::vm
