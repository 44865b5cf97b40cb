#pragma once

#include <optional>
#include <vector>

#include "vm/optimise/effort.h"
#include "vm/optimise/usage.h"

namespace lutra::vm {

/// Whatever depends on few secret bits is one table, however long its computation. Finds those cones in a
/// window.
class Cones {
 public:
  explicit Cones(const Window& window);

  /// The values to tabulate, last first: those that are needed, and whose cone is at least `depth` deep. The
  /// unit of that is an operation that the diagrams could compose with the next.
  std::vector<Value> tops(double depth) const;
  /// The window with a look-up for each, or nothing if their evaluation would take too long.
  std::optional<Window> tabulated(const std::vector<Value>& tops, Effort& effort) const;

 private:
  struct Cone {
    std::vector<Value> inputs;  ///< In order; none if they would have too many bits.
    double depth = 0;
  };

  unsigned bits_of(const std::vector<Value>& inputs) const;
  Cone cone_of(const Node& node) const;
  bool is_on_short_sum(const Node& node, const Cone& cone) const;

  const Window& window_;
  std::vector<Usage> usage_;
  std::vector<Cone> cones_;
};

}  // namespace lutra::vm
