#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/tree_bml/parameters.h"

namespace lutra::runtime::tree_bml {

/// A table as layers of four-way choices, each layer by one digit of the index. Equal sub-tables are one
/// node, and one that ignores a digit has no node in that digit's layer.
struct Tree {
  /// Below kBase it is that constant. The rest number the nodes, layer after layer.
  using Value = uint32_t;
  using Node = std::array<Value, kBase>;

  struct Layer {
    unsigned digit = 0;
    std::vector<Node> nodes;

    /// It chooses among constants, so one multi-value bootstrap serves all its nodes.
    bool is_public() const;
  };

  std::vector<Layer> layers;  ///< None is empty.
  std::vector<Value> results;

  /// The blind rotations, if each reads `rows` results.
  size_t rotations(unsigned rows) const;

  /// For each value, whether a later layer chooses it, so that it must be packed.
  std::vector<bool> packed_values() const;
};

/// The tree of one column for each result, of 2^`bits` digits each. Digit 0 is the lowest of the index.
/// It is the cheapest among a few orders of the layers.
Tree build_tree(std::span<const std::vector<uint8_t>> columns, unsigned bits, unsigned rows);

}  // namespace lutra::runtime::tree_bml
