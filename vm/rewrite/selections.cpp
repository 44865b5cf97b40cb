#include "vm/rewrite/selections.h"

#include <algorithm>
#include <utility>

#include "isa/instructions.h"
#include "vm/rewrite/compaction.h"
#include "vm/rewrite/supposition.h"

namespace lutra::vm {

using isa::Op;

namespace {

/// Whether the arms are what is compared, or both its extensions.
bool is_same_pair(const Graph& graph, const Comparison& test, const Choice& choice) {
  std::array arms = {choice.yes, choice.no};
  if (is_secret(arms[0]) && is_secret(arms[1]) &&
      std::minmax(arms[0], arms[1]) != std::minmax(test.x, test.y)) {
    const Node &yes = graph[arms[0]], &no = graph[arms[1]];
    if ((yes.is(Op::Zext) || yes.is(Op::Sext)) && yes.operation == no.operation)
      arms = {yes.operands[0], no.operands[0]};
  }
  return is_secret(test.x) && is_secret(test.y) &&
         std::minmax(arms[0], arms[1]) == std::minmax(test.x, test.y);
}

/// Whether `entrant` cannot beat `best` where `condition` holds, since it is then beyond the opposite extreme
/// of the same values: as in `if (x < least) ... else if (x > greatest) ...`.
bool loses_anyway(const Graph& graph, Condition condition, const isa::Signature& extreme, Value entrant,
                  Value best) {
  std::optional<Comparison> test = comparison_in(graph, condition);
  if (test && test->x != entrant) test = test->mirrored();
  if (!test || test->x != entrant || !is_secret(test->y) || test->width != extreme.width ||
      isa::is_signed(test->op) != isa::is_signed(extreme.op))
    return false;
  const uint64_t winner = isa::evaluate(extreme, {0, 1});
  if (isa::evaluate({test->op, 8, {8, 8}}, {winner, 1 - winner}) != 0) return false;
  const Node &bound = graph[test->y], &own = graph[best];
  const bool are_opposite = own.is(extreme.op) && bound.signature() &&
                            isa::family_of(bound.signature()->op) == isa::Family::Extreme &&
                            bound.operand_width(1) != 0 && bound.signature()->op != extreme.op &&
                            isa::is_signed(bound.signature()->op) == isa::is_signed(extreme.op);
  const auto is_shared = [&](Value value) { return value == own.operands[0] || value == own.operands[1]; };
  return test->y == best || (are_opposite && (is_shared(bound.operands[0]) || is_shared(bound.operands[1])));
}

}  // namespace

Value Selections::select(Choice choice, uint8_t width, const Facts& facts) {
  choice.condition = plain(graph_, choice.condition);
  if (choice.condition.inverted) choice = choice.turned_round();
  const Choice given = choice;
  choice.yes = arm_under(choice.condition, choice.yes);
  choice.no = arm_under(!choice.condition, choice.no);
  if (const std::optional<Comparison> test = comparison_in(graph_, choice.condition);
      test && (test->op == Op::Eq || test->op == Op::Ne) && is_same_pair(graph_, *test, choice)) {
    const Value if_unequal = test->op == Op::Ne ? choice.yes : choice.no;
    if (is_secret(if_unequal)) return graph_.widen_facts(if_unequal, facts), if_unequal;
  }
  if (const std::optional<Value> extreme = as_extreme(choice, width, facts)) return *extreme;
  if (const std::optional<Value> sum = as_sum(choice, width, facts)) return *sum;
  // To look into an arm can hide the total that both add to.
  if (choice.yes != given.yes || choice.no != given.no) {
    if (const std::optional<Value> sum = as_sum(given, width, facts)) return *sum;
  }
  const Value value = merged(choice, width, facts);
  return as_conditional_extreme(value, facts).value_or(value);
}

/// `c ? max(m, x) : m` is `max(m, c ? x : 0)`, which joins the tournament that m belongs to. So is
/// `c and x > m ? x : m`.
std::optional<Value> Selections::as_conditional_extreme(Value value, const Facts& facts) {
  const std::optional<Choice> given = choice_of(graph_, value);
  if (!given) return std::nullopt;
  const uint8_t width = graph_.width_of(value);
  for (Choice choice : {*given, given->turned_round()}) {
    if (!is_secret(choice.no)) continue;
    const auto parts = conjuncts_of(graph_, choice.condition);
    for (size_t side = 0; parts && side < 2; ++side) {
      const Choice inner{(*parts)[side], choice.yes, choice.no};
      if (const auto extreme =
              as_extreme(inner.condition.inverted ? inner.turned_round() : inner, width, facts)) {
        choice = {(*parts)[1 - side], *extreme, choice.no};
        break;
      }
    }
    if (!is_secret(choice.yes) || uses_.of(choice.yes).all > 1) continue;
    const Node extreme = graph_[choice.yes];
    const bool is_greatest = extreme.is(Op::Max) || extreme.is(Op::Smax);
    if ((!is_greatest && !extreme.is(Op::Min) && !extreme.is(Op::Smin)) || extreme.backend > Backend::Lhe ||
        (extreme.operands[0] != choice.no && extreme.operands[1] != choice.no))
      continue;
    const Value entrant = extreme.operands[extreme.operands[0] == choice.no];
    if (loses_anyway(graph_, !choice.condition, *extreme.signature(), entrant, choice.no))
      return graph_.widen_facts(choice.yes, facts), choice.yes;
    if (uses_.of(choice.no).all > 2) continue;
    const Facts so_far = facts_of(graph_, choice.no, width);
    const Interval all = interval_of(so_far, isa::is_signed(extreme.signature()->op));
    const Integer loser = !is_greatest ? all.last : all.first > 0 ? 0 : all.first;
    const Value masked = selection(
        graph_,
        {choice.condition, entrant, graph_.constant(static_cast<uint64_t>(loser) & isa::all_ones(width))},
        width);
    return compute(graph_, extreme.signature()->op, width, choice.no, masked, facts);
  }
  return std::nullopt;
}

/// What it comes to, if it is the condition itself or selects on it again.
Value Selections::arm_under(Condition condition, Value arm) const {
  const std::optional<Choice> again = choice_of(graph_, arm);
  if (again && again->condition.value == condition.value)
    return again->condition == condition ? again->yes : again->no;
  const Condition own = plain(graph_, {arm});
  return own.value == condition.value && is_flag(graph_, arm) ? own == condition : arm;
}

/// `c ? (d ? a : b) : b` is `c and d ? a : b`.
Value Selections::merged(Choice choice, uint8_t width, const Facts& facts) {
  for (const Choice& outer : {choice, choice.turned_round()}) {
    std::optional<Choice> inner = choice_of(graph_, outer.yes);
    if (!inner || uses_.of(outer.yes).all > 1) continue;
    if (inner->yes == outer.no) inner = inner->turned_round();
    if (inner->no != outer.no) continue;
    choice = {both(graph_, outer.condition, inner->condition), inner->yes, outer.no};
    has_made_chains_ |= Compaction::is_placing(graph_, choice.condition);
    break;
  }
  return selection(graph_, choice, width, facts);
}

/// `a < b ? a : b` is `min`, with its operands in the order that lets it share the comparison.
std::optional<Value> Selections::as_extreme(const Choice& choice, uint8_t width, const Facts& facts) {
  const Node& test = graph_[choice.condition.value];
  if (!test.signature() || isa::family_of(test.signature()->op) != isa::Family::Comparison ||
      test.is(Op::Eq) || test.is(Op::Ne) || test.operand_width(0) != width)
    return std::nullopt;
  const Value a = test.operands[0];
  const Value b = test.operands[1];
  if (std::minmax(a, b) != std::minmax(choice.yes, choice.no)) return std::nullopt;
  const isa::Signature comparison = *test.signature();
  const bool if_less = isa::evaluate(comparison, {0, 1}) != 0;
  const bool if_equal = isa::evaluate(comparison, {0, 0}) != 0;
  const bool least = if_less == (choice.yes == a);
  const Op op = isa::is_signed(comparison.op) ? (least ? Op::Smin : Op::Smax) : (least ? Op::Min : Op::Max);
  const bool in_order = if_less != if_equal;
  return graph_.apply({op, width, {width, width}}, in_order ? a : b, in_order ? b : a, 0, facts);
}

std::optional<Difference> Selections::difference_of(Value x, Value y,
                                                    const std::optional<KeyTest>& assumption) const {
  return find_difference(graph_, {x, y}, [&](Value sum) { return uses_.of(sum).others == 0; }, assumption);
}

/// `c ? s + a : s + b` is `s + (c ? a : b)`, which joins the sum that s belongs to. Where c says which
/// element an index names, a load at that index is that element: so `t[i] += x` is a term for each.
std::optional<Value> Selections::as_sum(const Choice& choice, uint8_t width, const Facts& facts) {
  if (const std::optional<KeyTest> test = key_test_of(graph_, !choice.condition))
    return as_sum(choice.turned_round(), test, width, facts);
  std::optional<KeyTest> test = key_test_of(graph_, choice.condition);
  const auto parts = conjuncts_of(graph_, choice.condition);
  for (size_t place = 0; parts && place < 2 && !test; ++place) test = key_test_of(graph_, (*parts)[place]);
  return as_sum(choice, test, width, facts);
}

std::optional<Value> Selections::as_sum(const Choice& choice, const std::optional<KeyTest>& assumption,
                                        uint8_t width, const Facts& facts) {
  std::optional<Difference> found = difference_of(choice.yes, choice.no, assumption);
  if (!found) return std::nullopt;
  // A sum that is evaluated anyway is better selected.
  for (const Value arm : {choice.yes, choice.no}) {
    if (arm != found->common.value && uses_.of(arm).others > 0) return std::nullopt;
  }
  const Addend term = conditional_term(choice.condition, std::move(found->rests), width);
  return add_up(graph_, width, 0, {found->common, term}, facts);
}

Addend Selections::conditional_term(Condition condition, std::array<Addends, 2> arms, uint8_t width) {
  const bool negative =
      std::ranges::all_of(arms[0], &Addend::negative) && std::ranges::all_of(arms[1], &Addend::negative);
  for (Addends& arm : arms) {
    for (Addend& addend : arm) addend.negative ^= negative;
  }
  const Value yes = add_up(graph_, width, 0, arms[0]);
  return {merged({condition, yes, add_up(graph_, width, 0, arms[1])}, width, {}), negative};
}

}  // namespace lutra::vm
