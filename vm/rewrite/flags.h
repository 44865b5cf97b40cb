#pragma once

#include "vm/rewrite/rewriter.h"
#include "vm/rewrite/selections.h"

namespace lutra::vm {

/// Better forms of comparisons, and of the logic on their results.
class FlagRules {
 public:
  FlagRules(const Graph& old, const std::vector<Usage>& usage, Rewriter& rewriter, const NewUses& uses)
      : old_(old), usage_(usage), rewriter_(rewriter), uses_(uses) {}

  /// For a value of the old graph.
  std::optional<Value> improve(Value value);
  bool has_freed_sums() const { return has_freed_sums_; }

 private:
  /// A sum that a condition lets happen, and a check of its result.
  struct Growth {
    Condition grows;
    Comparison check;
    Value before = 0;
  };

  std::optional<Condition> conjunction(Condition x, Condition y);
  std::optional<Growth> growth_of(Condition grows, Condition check) const;
  bool is_selected(Condition check) const;
  bool is_within_limit(const Growth& growth);
  bool holds_everywhere(Value value);
  Condition checked_regardless(const Growth& growth);
  std::optional<Comparison> without_difference(Comparison comparison) const;
  std::optional<Value> compared_at_exits(Comparison comparison);

  const Graph& old_;
  const std::vector<Usage>& usage_;
  Rewriter& rewriter_;
  const NewUses& uses_;
  Graph& graph_ = rewriter_.graph;
  std::vector<bool> everywhere_;  ///< By node of the new graph, as far as has been asked.
  bool has_freed_sums_ = false;
};

}  // namespace lutra::vm
