#pragma once

#include <optional>
#include <vector>

#include "vm/optimise/usage.h"

namespace lutra::vm {

/// That a word is not 0 or, if `inverted`, that it is.
struct Condition {
  Value value = 0;
  bool inverted = false;

  Condition operator!() const { return {value, !inverted}; }
  bool operator==(const Condition&) const = default;
};

struct Choice {
  Condition condition;
  Value yes = 0, no = 0;

  Choice turned_round() const { return {!condition, no, yes}; }
};

/// The value of the first exit whose condition holds, or else `otherwise`: what a loop with a `return`
/// leaves.
struct ExitChain {
  struct Exit {
    Condition condition;
    Value value = 0;
  };
  std::vector<Exit> exits;
  Value otherwise = 0;
  bool has_guards = false;  ///< It selects on whether any exit so far was taken.
};

/// Reads a graph's selections, however their conditions are spelt.
class Choices {
 public:
  Choices(const Graph& graph, const std::vector<Usage>& usage);

  /// If it is a selection on a secret, on `lhe`.
  std::optional<Choice> choice_of(Value value) const;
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
  };

  bool is_flag(Value value) const { return is_secret(value) ? flags_[index_of(value)] : value <= 1; }
  Condition condition_of(Value value) const;
  std::optional<Link> link_after_others(const Choice& choice) const;
  std::optional<Link> link_of(Value value) const;

  const Graph& graph_;
  const std::vector<Usage>& usage_;
  std::vector<bool> flags_;  ///< Each is 0 or 1.
  std::vector<Condition> conditions_;
  std::vector<bool> inner_;  ///< Links that a later one continues.
};

}  // namespace lutra::vm
