#pragma once

#include "runtime/lhe/noise.h"
#include "vm/plan/dependencies.h"
#include "vm/report.h"

namespace lutra::vm {

/// A window's plan, cut into rounds and priced.
class Stage {
 public:
  struct Round {
    Plan plan;
    Dependencies dependencies;
    Report cost;  ///< Of one record, unless the plan is batched.
  };

  /// Throws `Error` if a digit that is refreshed or written out may have more noise than the limit.
  Stage(Plan plan, const runtime::lhe::NoiseModel& noise, unsigned threads);

  /// For `records` that run together; the seconds are predicted.
  Report cost(uint64_t records = 1) const;
  Report cost_of_round(const Round& round, uint64_t records) const;
  /// How many records keep the threads busy and fill the batch backends' passes, as far as memory allows.
  size_t lanes() const;
  /// How many run a round together, unless it is batched.
  size_t lanes_for(const Round& round) const;

  const std::vector<Round>& rounds() const { return rounds_; }
  /// As `packed_noise`.
  double page_noise() const { return page_noise_; }
  /// About the memory that this takes.
  size_t bytes() const;

 private:
  unsigned threads_;
  double page_noise_;
  std::vector<Round> rounds_;
};

}  // namespace lutra::vm
