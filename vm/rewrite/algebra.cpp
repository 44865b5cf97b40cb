#include "vm/rewrite/algebra.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "isa/instructions.h"
#include "vm/rewrite/supposition.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

void NewUses::add(Value secret, const Usage& usage) {
  counts_.resize(std::max(counts_.size(), index_of(secret) + 1));
  counts_[index_of(secret)].all += usage.users;
  counts_[index_of(secret)].others += usage.users - usage.sums - usage.selections;
}

std::optional<Value> Algebra::improve(const Node& node, Value x, Value y) {
  using isa::Op;
  const uint8_t width = node.width;
  if (node.is(Op::Lo) || node.is(Op::Trunc)) return narrowed(x, node);
  if (node.is(Op::Zext) || node.is(Op::Sext)) return restored(x, node);
  if (node.is(Op::Add) && x == 0) return y;
  if (node.adds_or_subtracts() && y == 0) return x;
  if (node.is(Op::Add)) return counted_up_to(x, y, node);
  if (node.is(Op::Addsat)) return saturated_once(x, y, node);
  if ((node.is(Op::Min) || node.is(Op::Smin)) && !is_secret(x)) std::swap(x, y);
  if (is_secret(y)) return std::nullopt;
  if ((node.is(Op::Eq) || node.is(Op::Ne)) && y == 0) return by_count_of_ones(x, node);

  const bool is_natural =
      highest_of(x) <= isa::all_ones(width - 1) && highest_of(y) <= isa::all_ones(width - 1);
  if (const uint64_t power = graph_.bits_of(y); std::has_single_bit(power)) {
    if (node.is(Op::Div) || (node.is(Op::Sdiv) && is_natural))
      return graph_.apply({Op::Shr, width, {width, 16}}, x, std::countr_zero(power), 0, node.facts);
    if (node.is(Op::Mod) || (node.is(Op::Smod) && is_natural))
      return graph_.apply({Op::And, width, {width, width}}, x, graph_.constant(power - 1), 0, node.facts);
  }
  if (node.is(Op::Min) || (node.is(Op::Smin) && is_natural)) return limited_once(x, y, node);
  return std::nullopt;
}

Value Algebra::improve_sum(Value value) {
  if (!is_secret(value) || !graph_[value].is(isa::Op::Add)) return value;
  const Node sum = graph_[value];
  return counted_up_to(sum.operands[0], sum.operands[1], sum).value_or(value);
}

uint64_t Algebra::highest_of(Value value) const {
  if (!is_secret(value)) return graph_.bits_of(value);
  return std::min(graph_[value].facts.highest, isa::all_ones(graph_.width_of(value)));
}

/// What was extended from this width, if anything was.
std::optional<Value> Algebra::unextended(Value value, uint8_t width) const {
  if (!is_secret(value)) return std::nullopt;
  const Node& node = graph_[value];
  if ((!node.is(isa::Op::Zext) && !node.is(isa::Op::Sext)) || node.operand_width(0) != width)
    return std::nullopt;
  return node.operands[0];
}

/// C widens a narrow accumulator for each addition, and cuts it back.
std::optional<Value> Algebra::narrowed(Value wide, const Node& result) {
  using isa::Op;
  const uint8_t width = result.width;
  if (const std::optional<Value> narrow = unextended(wide, width)) return narrow;
  const Node sum = graph_[wide];
  if (!sum.adds_or_subtracts() || uses_.of(wide).all > 1 ||
      (!unextended(sum.operands[0], width) && !unextended(sum.operands[1], width)))
    return std::nullopt;
  const auto cut_back = [&](Value operand) {
    const std::optional<Value> narrow = unextended(operand, width);
    return narrow ? *narrow : compute(graph_, {Op::Trunc, width, {sum.width}}, {operand});
  };
  const Value x = cut_back(sum.operands[0]);
  return graph_.apply({sum.signature()->op, width, {width, width}}, x, cut_back(sum.operands[1]), 0,
                      result.facts);
}

/// What was cut down from this width and lost nothing.
std::optional<Value> Algebra::restored(Value narrow, const Node& result) const {
  const Node& cut = graph_[narrow];
  if ((!cut.is(isa::Op::Trunc) && !cut.is(isa::Op::Lo)) || cut.operand_width(0) != result.width)
    return std::nullopt;
  const bool is_signed = result.is(isa::Op::Sext);
  const Interval span = interval_of(facts_of(graph_, cut.operands[0], result.width), is_signed);
  return common_wrap(span, cut.width, is_signed) == 0 ? std::optional(cut.operands[0]) : std::nullopt;
}

/// `min(min(a, m) + b, m)` is `min(a + b, m)` for as long as that cannot overflow.
std::optional<Value> Algebra::limited_once(Value total, Value limit, const Node& result) {
  if (!graph_[total].is(isa::Op::Add)) return std::nullopt;
  const uint8_t width = result.width;
  const uint64_t room = isa::all_ones(width - isa::is_signed(result.signature()->op));
  const std::array given = {graph_[total].operands[0], graph_[total].operands[1]};
  std::array parts = given;
  if (highest_of(parts[0]) > room || highest_of(parts[1]) > room - highest_of(parts[0])) return std::nullopt;
  for (const size_t place : {0, 1}) {
    if (!is_secret(parts[place]) || uses_.of(parts[place]).others > 0) continue;
    const Node& inner = graph_[parts[place]];
    if (inner.is(result.signature()->op) && inner.operands[1] == limit &&
        highest_of(inner.operands[0]) <= room - highest_of(parts[1 - place]))
      parts[place] = inner.operands[0];
  }
  if (parts == given) return std::nullopt;
  const Value sum = compute(graph_, isa::Op::Add, width, parts[0], parts[1]);
  return graph_.apply(*result.signature(), sum, limit, 0, result.facts);
}

/// `n + (c and n < m)` is `min(n + c, m)`, for an n that is at most m.
std::optional<Value> Algebra::counted_up_to(Value count, Value step, const Node& result) {
  using isa::Op;
  const uint8_t width = result.width;
  const uint64_t limit = highest_of(count);
  const auto parts =
      is_secret(count) && is_flag(graph_, step) ? conjuncts_of(graph_, plain(graph_, {step})) : std::nullopt;
  for (size_t place = 0; parts && place < 2 && limit > 0 && limit < isa::all_ones(width - 1); ++place) {
    std::optional<Comparison> test = comparison_in(graph_, (*parts)[place]);
    if (test && is_secret(test->y)) test = test->mirrored();
    if (!test || test->x != count || is_secret(test->y) || !comparison_in(graph_, (*parts)[1 - place]))
      continue;
    const auto is_sure = [&](Op op, Interval counts) {
      return !where_true(isa::negation_of(op), width, wrapped(counts, width),
                         facts_of(graph_, test->y, width));
    };
    if (!is_sure(test->op, {0, limit - 1}) || !is_sure(isa::negation_of(test->op), {limit, limit})) continue;
    // Where the count is full, the other condition may be anything: the minimum is the same.
    const Value sum =
        compute(graph_, Op::Add, width, count, resized(graph_, flag_of(graph_, (*parts)[1 - place]), width));
    has_freed_sums_ = true;
    return compute(graph_, Op::Min, width, sum, graph_.constant(limit));
  }
  return std::nullopt;
}

/// `x & (x - 1)` has one 1 fewer than x. So after k such steps a word is 0 just if it had at most k ones.
std::optional<Value> Algebra::by_count_of_ones(Value word, const Node& test) {
  using isa::Op;
  const uint8_t width = test.operand_width(0);
  const auto is_predecessor = [&](Value less, Value value) {
    if (!is_secret(less) || !graph_[less].adds_or_subtracts()) return false;
    const std::vector<Value>& operands = graph_[less].operands;
    return operands[0] == value && !is_secret(operands[1]) &&
           graph_.bits_of(operands[1]) == (graph_[less].is(Op::Sub) ? 1 : isa::all_ones(width));
  };
  unsigned steps = 0;
  for (; steps < width && is_secret(word) && graph_[word].is(Op::And); ++steps) {
    const auto [first, second] = std::minmax({graph_[word].operands[0], graph_[word].operands[1]});
    if (!is_predecessor(second, first)) break;
    word = first;
  }
  if (steps < 2) return std::nullopt;
  const Value ones = compute(graph_, {Op::Popcnt, width, {width}}, {word});
  return compute(graph_, {test.is(Op::Eq) ? Op::Lte : Op::Gt, test.width, {width, width}}, {ones, steps});
}

/// A chain of unsigned saturating additions need saturate only at its end.
std::optional<Value> Algebra::saturated_once(Value x, Value y, const Node& result) {
  using isa::Op;
  const uint8_t width = result.width;
  const auto goes_on = [&](Value value) {
    return is_secret(value) && uses_.of(value).all == 1 &&
           (totals_.contains(value) || graph_[value].is(Op::Addsat));
  };
  if (!goes_on(x)) std::swap(x, y);
  if (width == 64 || !goes_on(x)) return std::nullopt;
  const auto plus = [&](Value total, Value term) {
    return compute(graph_, Op::Add, 64, total, compute(graph_, {Op::Zext, 64, {width}}, {term}));
  };
  const std::vector<Value> first = graph_[x].operands;
  const Value before =
      totals_.contains(x) ? totals_[x] : plus(compute(graph_, {Op::Zext, 64, {width}}, {first[0]}), first[1]);
  const Value total = plus(before, y);
  const Value least = compute(graph_, Op::Min, 64, total, graph_.constant(isa::all_ones(width)));
  const Value value = graph_.apply({Op::Trunc, width, {64}}, least, 0, 0, result.facts);
  totals_[value] = total;
  return value;
}

}  // namespace lutra::vm
