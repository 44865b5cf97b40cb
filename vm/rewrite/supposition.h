#pragma once

#include <optional>
#include <vector>

#include "vm/rewrite/expressions.h"

namespace lutra::vm {

/// What follows, within a few instructions, from one condition.
///
/// A node's facts hold only on the paths that use it, and a rewrite that rests on this reasoning makes other
/// paths use it. So no facts are trusted but those of the condition's own operands, and `rely` widens the
/// others.
class Supposition {
 public:
  /// `used` is a further value that is used wherever the condition holds.
  Supposition(Graph& graph, Condition premise, Value used = 0);

  bool proves(Condition condition);
  /// Whether `later` comes to `earlier`, which is public or `used`.
  bool proves_equal(Value later, Value earlier, uint8_t width);
  /// To be called before a rewrite that needs what has been proved.
  void rely();

 private:
  struct Outcome {
    Value same = 0;  ///< The simplest value that it equals.
    Facts facts;
  };
  struct Entry {
    Value value;
    std::optional<Outcome> outcome;
  };

  void assume(Condition premise);
  void trust(Value value, Facts facts);
  const Entry* find(Value value) const;
  bool depends(Value value, unsigned depth) const;
  std::optional<Outcome> evaluate(Value value, uint8_t width, unsigned depth);
  std::optional<Outcome> evaluate_selection(Value value, unsigned depth);
  std::optional<Outcome> evaluate_instruction(Value value, unsigned depth);
  bool widens_gap(Condition condition);
  bool is_beyond(Value later, Value earlier, bool upwards, bool is_signed) const;

  Graph& graph_;
  Condition premise_;
  std::vector<Entry> entries_;
  size_t trusted_ = 0;  ///< The first entries.
};

/// That both hold, as one of them if it implies the other.
Condition both(Graph& graph, Condition x, Condition y);
/// Only if it is simpler than an `and` of the two.
std::optional<Condition> simpler_conjunction(Graph& graph, Condition x, Condition y);
/// The two parts of a condition that is an `and` of flags, or the inverse of an `or`.
std::optional<std::array<Condition, 2>> conjuncts_of(const Graph& graph, Condition condition);

}  // namespace lutra::vm
