#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vm/rewrite/choices.h"

namespace lutra::vm {

/// An element of what `if (c) out[n++] = x` leaves: the value of the step at which a count of conditions has
/// a given number. Each step can instead shift the later steps' values by one place, which needs no count.
class Compaction {
 public:
  /// In a chain's first exits, which are the latest steps.
  static std::optional<Compaction> find(const Graph& graph, std::span<const ExitChain::Exit> exits);

  /// Whether it may be the condition of such an exit.
  static bool is_placing(const Graph& graph, Condition condition);

  size_t exits() const { return exits_; }
  /// `otherwise` is the value where none of those exits is taken.
  Value write(Graph& graph, Value otherwise, uint8_t width) const;

 private:
  struct Step {
    Condition counts;
    Value before = 0;  ///< The count so far.
    std::optional<Value> value;
  };

  bool read_steps(const Graph& graph, Condition last, Value count);

  std::vector<Step> steps_;  ///< Latest first.
  uint64_t start_ = 0,
           wanted_ = 0;  ///< The count before the first step, and at the one that gives the value.
  size_t exits_ = 0;
};

}  // namespace lutra::vm
