#pragma once

#include <optional>
#include <vector>

#include "vm/plan/plan.h"

namespace lutra::vm {

/// What one window's plan leaves for the next. Slots are numbered as the plan exports them.
struct Carry {
  struct Leaf {
    Turned operand;
    double noise = 0;  ///< In CMuxes.
  };
  struct Bit {
    enum class Kind : uint8_t { Constant, Selector, InLeaf };
    Kind kind = Kind::Constant;
    bool inverted = false;  ///< For a constant, its value.
    uint32_t slot = 0;
  };
  /// A word or, if it has `bytes`, a page in its first leaf.
  struct Value {
    uint32_t bytes = 0;
    std::vector<Bit> bits;
    std::vector<Leaf> leaves;  ///< For each digit; those of constant ones mean nothing.

    bool has_leaf(size_t digit) const {
      return bytes > 0 || bits[2 * digit].kind != Bit::Kind::Constant ||
             bits[2 * digit + 1].kind != Bit::Kind::Constant;
    }
  };

  /// The way of planning that was best when they were last compared.
  struct Precedent {
    double cone_depth = 0;
    double seconds_a_node = 0;
  };

  std::optional<Precedent> precedent;
  std::vector<Value> values;
  std::vector<Form> slots;
  std::vector<Plain> plains;
};

}  // namespace lutra::vm
