#pragma once

#include <span>
#include <vector>

#include "vm/plan/plan.h"

namespace lutra::vm {

/// How a plan's steps wait for one another.
struct Dependencies {
  explicit Dependencies(const Plan& plan);

  struct Entry {
    uint32_t inputs = 0;  ///< Operands that other steps make.
    uint32_t first_user = 0;
    /// For a refresh, the longest chain of refreshes that ends in it. For any other step, the least of that
    /// among the refreshes that wait for it.
    uint32_t generation = 0;
    uint32_t selectors_before = 0;
  };

  /// A step that reads two of its results is here twice.
  std::span<const uint32_t> users_of(uint32_t step) const {
    return std::span(users).subspan(steps[step].first_user,
                                    steps[step + 1].first_user - steps[step].first_user);
  }

  std::vector<Entry> steps;  ///< And one more, past the end.
  std::vector<uint32_t> users;
  std::vector<uint32_t> reads;      ///< Of each slot. One that outlives the plan has one more.
  std::vector<uint32_t> refreshes;  ///< In each generation; the last generation has none.
  size_t peak_bytes = 0;            ///< When the steps run in order.
};

}  // namespace lutra::vm
