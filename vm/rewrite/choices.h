#pragma once

#include <optional>
#include <vector>

#include "vm/rewrite/expressions.h"
#include "vm/rewrite/usage.h"

namespace lutra::vm {

/// The value of the first exit whose condition holds, or else `otherwise`: what a loop with a `return`
/// leaves.
struct ExitChain {
  struct Exit {
    Condition condition;
    Value value = 0;
    /// That it or an earlier one is taken. Public unless the tracer has worked that out.
    Condition guard;
  };
  std::vector<Exit> exits;
  Value otherwise = 0;
  bool has_guards = false;  ///< It selects on whether any exit so far was taken.
};

/// Finds a graph's chains of selections.
class Choices {
 public:
  Choices(const Graph& graph, const std::vector<Usage>& usage);

  /// The chain that ends in the value, if that is a selection and no link of a longer chain.
  std::optional<ExitChain> chain_of(Value value) const;

 private:
  /// A selection as one exit and the selection of all the others.
  struct Link {
    Value others = 0;
    /// The others come first, and `earlier` says that one of them was taken.
    std::optional<Condition> earlier;
    Condition condition;
    Value value = 0;  ///< Of the exit; after `earlier` ones, of going on past it.
    Condition guard;  ///< After `earlier` ones: that one of them or this is taken.
  };

  std::optional<Link> link_after_others(const Choice& choice) const;
  std::optional<Link> link_of(Value value) const;

  const Graph& graph_;
  const std::vector<Usage>& usage_;
  std::vector<bool> inner_;  ///< Links that a later one continues.
};

}  // namespace lutra::vm
