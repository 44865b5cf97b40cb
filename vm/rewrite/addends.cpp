#include "vm/rewrite/addends.h"

#include <algorithm>

namespace lutra::vm {
namespace {

constexpr unsigned kMostOpened = 48;
/// From an index to a test of one of its bits there are only a few steps.
constexpr unsigned kMostFolded = 4;

std::optional<uint64_t> value_under(const Graph& graph, Value value, const KeyTest& assumption,
                                    unsigned steps = kMostFolded) {
  if (!is_secret(value)) return graph.bits_of(value);
  if (value == assumption.key) return assumption.bits;
  if (steps == 0 || value < assumption.key || !graph[value].signature()) return std::nullopt;
  isa::Arguments arguments;
  for (size_t place = 0; place < arguments.size(); ++place) {
    const std::optional<uint64_t> bits =
        value_under(graph, graph[value].operands[place], assumption, steps - 1);
    if (!bits) return std::nullopt;
    arguments[place] = *bits;
  }
  return isa::evaluate(*graph[value].signature(), arguments);
}

}  // namespace

// The newest is opened first, so that a shared sum is met on both sides before it would be taken apart.
std::optional<Difference> find_difference(const Graph& graph, const std::array<Value, 2>& words,
                                          const std::function<bool(Value)>& may_open,
                                          const std::optional<KeyTest>& assumption) {
  Difference found;
  std::array<Addends, 2> open = {Addends{{words[0]}}, Addends{{words[1]}}};
  for (unsigned opened = 0; opened < kMostOpened && !open[0].empty() && !open[1].empty(); ++opened) {
    for (Addends& side : open) std::ranges::sort(side, {}, &Addend::value);
    const size_t side = open[1].back().value > open[0].back().value;
    const Addend newest = open[side].back();
    if (!is_secret(newest.value)) break;
    open[side].pop_back();
    if (newest == open[1 - side].back()) {
      open[1 - side].pop_back();
      for (size_t each = 0; each < 2; ++each)
        found.rests[each].insert(found.rests[each].end(), open[each].begin(), open[each].end());
      found.common = newest;
      return found;
    }
    const Node& node = graph[newest.value];
    const std::optional<uint64_t> condition = side == 0 && assumption && node.is(isa::Op::Csel)
                                                  ? value_under(graph, node.operands[0], *assumption)
                                                  : std::nullopt;
    if (condition) {
      open[0].push_back({node.operands[*condition != 0 ? 1 : 2], newest.negative});
    } else if (node.adds_or_subtracts() && (newest.value == words[side] || may_open(newest.value))) {
      open[side].push_back({node.operands[0], newest.negative});
      open[side].push_back({node.operands[1], newest.negative != node.is(isa::Op::Sub)});
    } else {
      found.rests[side].push_back(newest);
    }
  }
  return std::nullopt;
}

Value add_up(Graph& graph, uint8_t width, Value start, const Addends& addends, const Facts& facts) {
  for (const Addend& addend : addends) {
    if (addend.value == 0) continue;
    start = start == 0 && !addend.negative
                ? addend.value
                : compute(graph, addend.negative ? isa::Op::Sub : isa::Op::Add, width, start, addend.value,
                          &addend == &addends.back() ? facts : Facts{});
  }
  return start;
}

}  // namespace lutra::vm
