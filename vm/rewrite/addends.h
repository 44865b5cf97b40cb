#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "vm/rewrite/keys.h"

namespace lutra::vm {

struct Addend {
  Value value = 0;
  bool negative = false;

  bool operator==(const Addend&) const = default;
};
using Addends = std::vector<Addend>;

/// Two words as what both add to, and the rest of each.
struct Difference {
  Addend common;
  std::array<Addends, 2> rests;
};

/// Takes the two apart until they have a secret addend in common, and gives up soon. Besides the two
/// themselves, only sums that `may_open` are taken apart. The first is read under `assumption`.
std::optional<Difference> find_difference(const Graph& graph, const std::array<Value, 2>& words,
                                          const std::function<bool(Value)>& may_open,
                                          const std::optional<KeyTest>& assumption = std::nullopt);

/// `start` plus the addends. `facts` are those of the result.
Value add_up(Graph& graph, uint8_t width, Value start, const Addends& addends, const Facts& facts = {});

}  // namespace lutra::vm
