#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lutra::vm {

class Graph;
struct Facts;

/// The most secret bits for which a computation becomes one table.
inline constexpr unsigned kMostTabulatedBits = 16;

/// The low bits that decide a word.
struct Narrowing {
  unsigned bits = 0;
  bool is_signed = false;  ///< The others are copies of the highest, and else they are known.
};
Narrowing narrowing_of(const Facts& facts, unsigned width);

/// Estimates the time of a graph as it grows, to say where a window ends. The unit is about four refreshes.
class Weigher {
 public:
  void add_last(const Graph& graph);
  uint64_t total() const { return parts_ / kParts; }

 private:
  /// Of a unit. What the optimiser will merge into one sum or one table counts in these.
  static constexpr uint64_t kParts = 8;
  static constexpr uint32_t kNoNode = UINT32_MAX;

  struct Entry {
    /// The one or two nodes, of few bits in all, that decide it; none if it is wider than a table.
    std::array<uint32_t, 2> roots = {kNoNode, kNoNode};
    uint32_t dependants = 0;  ///< The nodes whose first root it is.
    bool is_term = false;     ///< One secret bit times a constant.
    bool is_input = false;    ///< An input's element, or wiring on one.
  };

  bool find_roots(const Graph& graph, Entry& entry) const;

  std::vector<Entry> entries_;
  uint64_t parts_ = 0;
};

}  // namespace lutra::vm
