#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "vm/graph.h"

namespace lutra::vm {

/// The loads of one graph at secret indexes. Where an index is selected from constants and from indexes that
/// have been loaded at, as `best` is in `if (a[i] > a[best]) best = i`, the element is selected in the same
/// way.
class EarlierLoads {
 public:
  struct Load {
    /// All that says which place an index names, and how `contents` are numbered.
    std::vector<uint64_t> scheme;
    uint8_t width = 8;
    Value index = 0;
    Facts reach;                                       ///< The indexes that it must be right for.
    std::vector<std::pair<uint64_t, Value>> contents;  ///< The cells or pages that it reads, in order.
    bool is_listed = false;  ///< Only some indexes within reach are possible, and they number the cells.
    std::vector<Facts>
        steps;  ///< Of the nodes from the index back to what it is made from; `find` fills them in.
  };
  /// The cell at a public index; anything public for one out of reach.
  using CellAt = std::function<Value(uint64_t index)>;

  /// A secret, by `load_anew` if there is no better way.
  Value find(Graph& graph, Load load, const CellAt& cell_at, const std::function<Value()>& load_anew);

 private:
  class Search;

  std::map<std::pair<Value, std::vector<uint64_t>>, std::pair<Load, Value>> results_;
};

}  // namespace lutra::vm
