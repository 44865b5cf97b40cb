#pragma once

#include <array>
#include <optional>

#include "vm/graph.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

/// A node as a constant plus multiples of its secret operands.
struct LinearStep {
  struct Part {
    Value operand = 0;  ///< Public where there is none.
    Integer factor = 0;
  };

  std::array<Part, 2> parts;
  Integer constant = 0;
  /// The node is that sum modulo this: 2 to its width, unless it reduces.
  Integer modulus = 0;
  bool is_exact = false;  ///< The sum is never outside the modulus, with all read as unsigned.
  /// What taking the remainder costs: 0 for wiring, 1 for a conditional subtraction, 2 for a division.
  unsigned reduction = 0;

  bool holds_modulo(Integer other) const { return is_exact || modulus % other == 0; }
};

std::optional<LinearStep> linear_step_of(const Graph& graph, const Node& node);

}  // namespace lutra::vm
