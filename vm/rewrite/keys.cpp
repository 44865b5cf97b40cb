#include "vm/rewrite/keys.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <ranges>

#include "isa/instructions.h"
#include "vm/plan/cost.h"

namespace lutra::vm {
namespace {

using CaseRange = std::ranges::subrange<Cases::const_iterator>;

class KeyTree {
 public:
  /// With no `otherwise`, only the bits that tell the cases apart are looked at.
  KeyTree(Graph& graph, Value key, const Cases& cases, const Value* otherwise, uint8_t width)
      : graph_(graph), key_(key), cases_(cases), otherwise_(otherwise), width_(width) {}

  /// For a key that is `from` but for its low `bits`.
  std::optional<Value> pick(uint64_t from, unsigned bits) const {
    const auto found = cases_.lower_bound(from);
    if (found == cases_.end() || found->first - from > isa::all_ones(bits))
      return otherwise_ ? std::optional(*otherwise_) : std::nullopt;
    if (bits == 0) return found->second;
    const uint64_t half = uint64_t{1} << (bits - 1);
    const std::optional<Value> low = pick(from, bits - 1);
    const std::optional<Value> high = pick(from + half, bits - 1);
    if (!low || !high) return low ? low : high;
    const Value is_high = compute(graph_, isa::Op::And, graph_.width_of(key_), key_, graph_.constant(half));
    return selection(graph_, {{is_high}, *high, *low}, width_);
  }

 private:
  Graph& graph_;
  Value key_;
  const Cases& cases_;
  const Value* otherwise_;
  uint8_t width_;
};

/// Of the tree that looks at every bit.
size_t count_selections(const Cases& cases, unsigned key_bits) {
  size_t count = key_bits;
  for (auto next = std::next(cases.begin()); next != cases.end(); ++next)
    count += std::bit_width(next->first ^ std::prev(next)->first) - 1;
  return count;
}

Value table_of_cases(Graph& graph, Value key, unsigned key_bits, const Cases& cases, Value otherwise,
                     uint8_t width) {
  isa::Elements entries(size_t{1} << key_bits, graph.bits_of(otherwise));
  Facts facts = facts_of(graph, otherwise, width);
  for (const auto& [bits, value] : CaseRange(cases.begin(), cases.lower_bound(entries.size()))) {
    entries[bits] = graph.bits_of(value);
    facts = join(facts, facts_of(graph, value, width));
  }
  return graph.look_up(std::make_shared<const isa::Elements>(std::move(entries)),
                       {isa::Op::Lut, width, {graph.width_of(key)}}, key, 0, facts);
}

/// What a word is the negative of, or else 0.
Value flag_of_mask(const Graph& graph, Value mask) {
  if (!is_secret(mask)) return 0;
  const Node& node = graph[mask];
  if (node.is(isa::Op::Sub) && node.operands[0] == 0) return node.operands[1];
  return node.is(isa::Op::Neg) ? node.operands[0] : 0;
}

}  // namespace

std::optional<KeyTest> key_test_of(const Graph& graph, Condition condition) {
  const std::optional<Comparison> test = comparison_in(graph, condition);
  if (!test || test->op != isa::Op::Eq) return std::nullopt;
  const auto [constant, key] = std::minmax(test->x, test->y);
  return is_secret(constant) ? std::nullopt : std::optional(KeyTest{key, graph.bits_of(constant)});
}

std::optional<KeyedTerm> keyed_term_of(const Graph& graph, Value term) {
  const auto under = [&](Condition condition, Value value) -> std::optional<KeyedTerm> {
    const std::optional<KeyTest> test = key_test_of(graph, plain(graph, condition));
    return test ? std::optional(KeyedTerm{*test, value}) : std::nullopt;
  };
  if (const std::optional<Choice> choice = choice_of(graph, term)) {
    if (choice->no == 0) return under(choice->condition, choice->yes);
    return choice->yes == 0 ? under(!choice->condition, choice->no) : std::nullopt;
  }
  const Node& node = graph[term];
  for (size_t place = 0; place < 2 && (node.is(isa::Op::Mul) || node.is(isa::Op::And)); ++place) {
    const Value factor = node.operands[place];
    const Value flag = node.is(isa::Op::Mul) ? factor : flag_of_mask(graph, factor);
    if (!is_secret(flag) || !is_flag(graph, flag)) continue;
    if (const std::optional<KeyedTerm> found = under({flag}, node.operands[1 - place])) return found;
  }
  return is_flag(graph, term) ? under({term}, 1) : std::nullopt;
}

Value select_by_key(Graph& graph, Value key, const Cases& cases, Value otherwise, uint8_t width) {
  const uint8_t key_width = graph.width_of(key);
  const unsigned key_bits = std::bit_width(facts_of(graph, key, key_width).highest);
  const size_t selections = count_selections(cases, key_bits);
  const bool is_public = !is_secret(otherwise) && std::ranges::none_of(cases | std::views::values, is_secret);
  if (is_public && key_bits <= kMostTabulatedBits &&
      (size_t{width} / 2 << key_bits) / runtime::lhe::kDegree + key_bits < selections)
    return table_of_cases(graph, key, key_bits, cases, otherwise, width);
  if (selections <= 2 * cases.size() + key_bits / 2 * kRefreshCmuxes)
    return *KeyTree(graph, key, cases, &otherwise, width).pick(0, key_width);

  // Far apart, most of the tree would only confirm a key. So the one key that can match is picked, and
  // compared.
  Cases keys;
  for (const uint64_t bits : cases | std::views::keys) keys[bits] = graph.constant(bits);
  const Value nearest = *KeyTree(graph, key, keys, nullptr, key_width).pick(0, key_width);
  const Value matches = compare(graph, {isa::Op::Eq, key_width, key, nearest});
  return selection(
      graph, {{matches}, *KeyTree(graph, key, cases, nullptr, width).pick(0, key_width), otherwise}, width);
}

}  // namespace lutra::vm
