#include "runtime/tree_bml/tree.h"

#include "tests/tree_bml/table_checks.h"

namespace lutra::runtime::tree_bml {
namespace {

using Columns = std::vector<std::vector<uint8_t>>;

std::vector<unsigned> walk_in_the_clear(const Tree& tree, unsigned index) {
  std::vector<unsigned> values = {0, 1, 2, 3};
  for (const Tree::Layer& layer : tree.layers) {
    for (const Tree::Node& node : layer.nodes)
      values.push_back(values.at(node[(index >> 2 * layer.digit) % 4]));
  }
  std::vector<unsigned> results;
  results.reserve(tree.results.size());
  for (const Tree::Value result : tree.results) results.push_back(values.at(result));
  return results;
}

template <class Function>
Columns columns_of(unsigned bits, unsigned count, const Function& function) {
  Columns columns(count);
  for (unsigned index = 0; index < 1U << bits; ++index) {
    for (unsigned i = 0; i < count; ++i) columns[i].push_back((function(index) >> 2 * i) % 4);
  }
  return columns;
}

TEST_CASE("a tree gives its table, at every width") {
  std::mt19937 generator(1);
  for (unsigned bits = 1; bits <= 12; ++bits) {
    Columns columns =
        columns_of(bits, 2, [&](unsigned index) { return index % (1U << bits / 2) + (index >> bits / 2); });
    if (bits % 3 != 0) columns.push_back(test::random_column(bits, 2, generator));
    const Tree tree = build_tree(columns, bits, 4);
    size_t wrong = 0;
    for (unsigned index = 0; index < 1U << bits; ++index) {
      const std::vector<unsigned> results = walk_in_the_clear(tree, index);
      for (size_t i = 0; i < columns.size(); ++i) wrong += results[i] != columns[i][index];
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("each blind rotation reads 2^theta results, and a partial group takes a whole one") {
  const Columns columns = columns_of(6, 3, [&](unsigned index) { return std::mt19937(index)(); });
  CHECK(build_tree(columns, 6, 1).rotations(1) == 1 + 12 + 3);
  CHECK(build_tree(columns, 6, 2).rotations(2) == 1 + 6 + 2);
  CHECK(build_tree(columns, 6, 4).rotations(4) == 1 + 3 + 1);
}

TEST_CASE("equal sub-tables are evaluated once, and ignored digits not at all") {
  const auto rotations = [](unsigned count, const auto& function) {
    return build_tree(columns_of(8, count, function), 8, 4).rotations(4);
  };
  CHECK(rotations(4, [](unsigned) { return 0x1BU; }) == 0);
  CHECK(rotations(4, [](unsigned index) { return (index >> 4) % 4 * 0x55; }) == 1);
  CHECK(rotations(1, [](unsigned index) { return unsigned{index % 16 < index / 16}; }) == 4);
  CHECK(rotations(3, [](unsigned index) { return index % 16 + index / 16; }) == 6);
}

}  // namespace
}  // namespace lutra::runtime::tree_bml
