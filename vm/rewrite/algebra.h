#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "vm/rewrite/usage.h"

namespace lutra::vm {

/// How the nodes of a rewritten graph are used, as far as the old ones that they stand for tell.
class NewUses {
 public:
  struct Count {
    uint32_t all = 0;
    uint32_t others = 0;  ///< Neither in a sum nor as an arm of a selection.
  };

  void add(Value secret, const Usage& usage);
  Count of(Value value) const {
    return is_secret(value) && index_of(value) < counts_.size() ? counts_[index_of(value)] : Count{};
  }

 private:
  std::vector<Count> counts_;
};

/// Identities that keep a running total one sum.
class Algebra {
 public:
  Algebra(Graph& graph, const NewUses& uses) : graph_(graph), uses_(uses) {}

  /// A better form of the old graph's instruction `node`, whose operands have become `x` and `y`.
  std::optional<Value> improve(const Node& node, Value x, Value y);
  /// The same for a sum that was a selection.
  Value improve_sum(Value value);
  bool has_freed_sums() const { return has_freed_sums_; }

 private:
  uint64_t highest_of(Value value) const;
  std::optional<Value> unextended(Value value, uint8_t width) const;
  std::optional<Value> narrowed(Value wide, const Node& result);
  std::optional<Value> restored(Value narrow, const Node& result) const;
  std::optional<Value> limited_once(Value total, Value limit, const Node& result);
  std::optional<Value> counted_up_to(Value count, Value step, const Node& result);
  std::optional<Value> by_count_of_ones(Value word, const Node& test);
  std::optional<Value> saturated_once(Value x, Value y, const Node& result);

  Graph& graph_;
  const NewUses& uses_;
  bool has_freed_sums_ = false;
  std::unordered_map<Value, Value> totals_;  ///< Of saturating sums: the same in 64 bits, with no limit.
};

}  // namespace lutra::vm
