#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vm/rewrite/effort.h"
#include "vm/rewrite/usage.h"

namespace lutra::vm {

/// From this depth on, a cone is worth a table of any size.
inline constexpr double kLongConeDepth = 16;

/// Whatever depends on few secret bits is one table, however long its computation. Finds those cones in a
/// window.
class Cones {
 public:
  explicit Cones(const Window& window);

  /// The values to tabulate, last first: those that are needed, and whose cone is at least `depth` deep. The
  /// unit of that is an operation that the diagrams could compose with the next.
  std::vector<Value> tops(double depth) const;
  struct Price {
    double entries = 0;
    double cmuxes = 0;  ///< About the least that the tables take, with the refreshes of their results.
  };
  Price price_of(const std::vector<Value>& tops) const;
  /// The window with a look-up for each, or nothing if their evaluation would take too long.
  std::optional<Window> tabulated(const std::vector<Value>& tops, Effort& effort) const;

 private:
  struct Cone {
    std::vector<Value> inputs;  ///< In order; none if they would have too many bits.
    double depth = 0;
    double worth = 0;  ///< Its depth, but for what needs no refresh anyway.
  };

  unsigned bits_of(const std::vector<Value>& inputs) const;
  bool is_on_inputs(Value value) const;
  Cone joined(const Node& node, std::span<const Value> operands, std::span<const Cone* const> below) const;
  Cone whole_cone_of(const Node& node) const;
  Cone best_cone_of(const Node& node, const Cone& whole) const;
  bool is_on_short_sum(const Node& node, const Cone& cone) const;

  const Window& window_;
  std::vector<Usage> usage_;
  std::vector<Cone> cones_;
  std::vector<Cone> whole_cones_;  ///< These go down as far as there are functions.
};

}  // namespace lutra::vm
