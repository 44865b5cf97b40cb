#pragma once

#include "vm/rewrite/addends.h"
#include "vm/rewrite/algebra.h"

namespace lutra::vm {

/// Makes selections in their best forms.
class Selections {
 public:
  Selections(Graph& graph, const NewUses& uses) : graph_(graph), uses_(uses) {}

  Value select(Choice choice, uint8_t width, const Facts& facts);
  /// The one or the other of two lists of addends, as one addend.
  Addend conditional_term(Condition condition, std::array<Addends, 2> arms, uint8_t width);
  /// Only sums that nothing else needs are taken apart.
  std::optional<Difference> difference_of(Value x, Value y,
                                          const std::optional<KeyTest>& assumption = {}) const;
  /// Whether merged selections may now form a chain that has a better form.
  bool has_made_chains() const { return has_made_chains_; }

 private:
  Value arm_under(Condition condition, Value arm) const;
  Value merged(Choice choice, uint8_t width, const Facts& facts);
  std::optional<Value> as_extreme(const Choice& choice, uint8_t width, const Facts& facts);
  std::optional<Value> as_conditional_extreme(Value value, const Facts& facts);
  std::optional<Value> as_sum(const Choice& choice, uint8_t width, const Facts& facts);
  std::optional<Value> as_sum(const Choice& choice, const std::optional<KeyTest>& assumption, uint8_t width,
                              const Facts& facts);

  Graph& graph_;
  const NewUses& uses_;
  bool has_made_chains_ = false;
};

}  // namespace lutra::vm
