#pragma once

#include <map>
#include <optional>

#include "vm/rewrite/expressions.h"

namespace lutra::vm {

/// That `key` has a public value.
struct KeyTest {
  Value key = 0;
  uint64_t bits = 0;
};
std::optional<KeyTest> key_test_of(const Graph& graph, Condition condition);

/// A value for each of some values of a key.
using Cases = std::map<uint64_t, Value>;
/// Fewer are as well tested one by one.
inline constexpr size_t kFewestCases = 8;

/// The key's case, or else `otherwise`: by a table, or a tree of selections on its bits.
Value select_by_key(Graph& graph, Value key, const Cases& cases, Value otherwise, uint8_t width);

/// A word that is 0 unless a key has one value.
struct KeyedTerm {
  KeyTest test;
  Value value = 0;
};
/// As a selection, a product with a flag or a mask.
std::optional<KeyedTerm> keyed_term_of(const Graph& graph, Value term);

}  // namespace lutra::vm
