#include "runtime/tree_bml/tree.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace lutra::runtime::tree_bml {
namespace {

using Order = std::vector<unsigned>;

/// The columns one after another, with the digits of their index rearranged so that `order[0]` is the lowest.
/// A digit of one bit repeats its two entries.
std::vector<Tree::Value> arrange(std::span<const std::vector<uint8_t>> columns, const Order& order) {
  const size_t size = size_t{1} << kDigitBits * order.size();
  std::vector<Tree::Value> values(columns.size() * size);
  for (size_t at = 0; at < size; ++at) {
    size_t index = 0;
    for (size_t i = 0; i < order.size(); ++i)
      index |= (at >> kDigitBits * i) % kBase << kDigitBits * order[i];
    for (size_t i = 0; i < columns.size(); ++i) values[i * size + at] = columns[i][index % columns[i].size()];
  }
  return values;
}

Tree build_in_order(std::span<const std::vector<uint8_t>> columns, const Order& order) {
  Tree tree;
  std::vector<Tree::Value> values = arrange(columns, order);
  Tree::Value next = kBase;
  for (const unsigned digit : order) {
    Tree::Layer layer = {digit};
    std::map<Tree::Node, Tree::Value> known;
    for (size_t i = 0; i < values.size() / kBase; ++i) {
      Tree::Node node;
      std::copy_n(&values[i * kBase], kBase, node.begin());
      if (std::ranges::count(node, node[0]) == kBase) {
        values[i] = node[0];
        continue;
      }
      const auto [entry, is_new] = known.try_emplace(node, next);
      if (is_new) {
        layer.nodes.push_back(node);
        ++next;
      }
      values[i] = entry->second;
    }
    values.resize(values.size() / kBase);
    if (!layer.nodes.empty()) tree.layers.push_back(std::move(layer));
  }
  tree.results = std::move(values);
  return tree;
}

/// The index as one number and as two operands whose digits take turns, each from either end.
std::vector<Order> orders_of(unsigned digits) {
  std::vector<Order> orders(2, Order(digits));
  std::iota(orders[0].begin(), orders[0].end(), 0);
  for (unsigned i = 0; i < digits; ++i) orders[1][i] = i % 2 * ((digits + 1) / 2) + i / 2;
  if (orders[1] == orders[0]) orders.pop_back();
  for (size_t i = orders.size(); i-- > 0;) orders.push_back(Order(orders[i].rbegin(), orders[i].rend()));
  return orders;
}

}  // namespace

bool Tree::Layer::is_public() const {
  return std::ranges::all_of(nodes, [](const Node& node) { return std::ranges::max(node) < kBase; });
}

size_t Tree::rotations(unsigned rows) const {
  size_t count = 0;
  for (const Layer& layer : layers) count += layer.is_public() ? 1 : (layer.nodes.size() + rows - 1) / rows;
  return count;
}

std::vector<bool> Tree::packed_values() const {
  std::vector<bool> packed(kBase);
  for (const Layer& layer : layers) {
    for (const Node& node : layer.nodes) {
      for (const Value value : node) packed[value] = value >= kBase;
    }
    packed.resize(packed.size() + layer.nodes.size());
  }
  return packed;
}

Tree build_tree(std::span<const std::vector<uint8_t>> columns, unsigned bits, unsigned rows) {
  std::vector<Tree> trees;
  for (const Order& order : orders_of((bits + 1) / kDigitBits))
    trees.push_back(build_in_order(columns, order));
  return std::move(
      *std::ranges::min_element(trees, {}, [&](const Tree& tree) { return tree.rotations(rows); }));
}

}  // namespace lutra::runtime::tree_bml
