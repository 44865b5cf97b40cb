#pragma once

#include <algorithm>
#include <cstdint>
#include <stop_token>
#include <utility>

#include "lutra/error.h"

namespace lutra::vm {

/// Counts the planner's work, in steps of a few dozen nanoseconds, and notices a request to stop.
///
/// All work is linear in the circuit that it makes, except for trials, which may be thrown away. Those draw
/// on an allowance that each node of the graph adds to, so they are linear in the graph.
class Effort {
 public:
  /// What `spend` throws soon after the most steps.
  struct Exhausted {};

  explicit Effort(std::stop_token stop = {}, uint64_t most = UINT64_MAX)
      : stop_(std::move(stop)), most_(most) {}

  /// Throws `Stopped` soon after a request.
  void spend(uint64_t steps = 1) {
    spent_ += steps;
    if (spent_ < next_poll_) return;
    next_poll_ = spent_ + kStepsBetweenPolls;
    if (stop_.stop_requested()) throw Stopped("stopped");
    if (spent_ > most_) throw Exhausted();
  }
  uint64_t spent() const { return spent_; }

  /// For one operation on words of `bits`.
  void grant(unsigned bits) { allowance_ += kAllowanceABit * bits; }
  void withdraw(uint64_t steps) { allowance_ -= std::min(allowance_, steps); }
  uint64_t allowance() const { return allowance_; }

  /// Enough for about three trials that fail as late as they can.
  static constexpr uint64_t kAllowanceABit = 8192;

 private:
  static constexpr uint64_t kStepsBetweenPolls = 1 << 14;

  std::stop_token stop_;
  uint64_t most_;
  uint64_t spent_ = 0, next_poll_ = 0, allowance_ = 0;
};

}  // namespace lutra::vm
