#include "vm/rewrite/flags.h"

#include <algorithm>
#include <ranges>

#include "isa/instructions.h"
#include "vm/plan/cost.h"
#include "vm/rewrite/gates.h"
#include "vm/rewrite/supposition.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

std::optional<Value> FlagRules::improve(Value value) {
  if (!is_flag(old_, value)) return std::nullopt;
  const uint8_t width = old_.width_of(value);
  const Condition source = plain(old_, {value});
  const Value copied = rewriter_[source.value];
  if (source.value != value && !source.inverted && graph_.width_of(copied) == width &&
      is_flag(graph_, copied))
    return copied;

  std::optional<Condition> better;
  if (const std::optional<Comparison> test = comparison_in(old_, {value})) {
    if (const auto flag = compared_at_exits({test->op, test->width, rewriter_[test->x], rewriter_[test->y]}))
      better = {*flag};
  } else if (const bool is_or = old_[value].is(isa::Op::Or);
             const auto parts = conjuncts_of(old_, {value, is_or})) {
    better = conjunction((*parts)[0], (*parts)[1]);
    if (better && is_or) better = !*better;
  }
  if (!better || !is_secret(better->value)) return std::nullopt;
  return resized(graph_, flag_of(graph_, *better), width);
}

std::optional<Condition> FlagRules::conjunction(Condition x, Condition y) {
  const Condition first = plain(graph_, rewriter_[x]), second = plain(graph_, rewriter_[y]);
  // A total that is checked only where it grows may be checked in any case, if it was within its limit
  // before.
  const std::optional<Growth> own = growth_of(first, second);
  if (own && is_selected(y) && is_within_limit(*own)) return checked_regardless(*own);

  // Or if to have been past it before is a reason to leave too.
  const auto parts = conjuncts_of(graph_, !second);
  const std::optional<Growth> growth = parts ? growth_of((*parts)[0], (*parts)[1]) : std::nullopt;
  if (growth && comparison_in(graph_, !first) ==
                    Comparison{growth->check.op, growth->check.width, growth->before, growth->check.y}) {
    if (Supposition past(graph_, !first); past.proves((*parts)[1]))
      return past.rely(), !checked_regardless(*growth);
  }
  if (const std::optional<Condition> collapsed = collapsed_conjunction(graph_, first, second))
    return collapsed;
  return simpler_conjunction(graph_, first, second);
}

std::optional<FlagRules::Growth> FlagRules::growth_of(Condition grows, Condition check) const {
  const std::optional<Comparison> test = comparison_in(graph_, check);
  if (!test || !is_secret(test->x)) return std::nullopt;
  const Node& sum = graph_[test->x];
  if (!sum.adds_or_subtracts() || !is_secret(sum.operands[0])) return std::nullopt;
  // That is a compaction's test of its count.
  if (test->op == isa::Op::Eq && is_secret(sum.operands[1]) && is_flag(graph_, sum.operands[1]))
    return std::nullopt;
  return Growth{grows, *test, sum.operands[0]};
}

/// Whether the program goes on with what an old comparison checks, or else with something else.
bool FlagRules::is_selected(Condition check) const {
  const std::optional<Comparison> test = comparison_in(old_, check);
  return test && is_secret(test->x) && usage_[index_of(test->x)].selections > 0;
}

/// On every path, since the total may have been made only where it grows.
bool FlagRules::is_within_limit(const Growth& growth) {
  const Comparison& check = growth.check;
  const auto facts = [&](Value value) { return facts_of(graph_, value, check.width); };
  return !where_true(check.op, check.width, facts(growth.before), facts(check.y)) &&
         holds_everywhere(growth.before) && holds_everywhere(check.y);
}

/// Whether its facts follow from the inputs alone.
bool FlagRules::holds_everywhere(Value value) {
  if (!is_secret(value)) return true;
  while (everywhere_.size() <= index_of(value)) {
    const Node& node = graph_.nodes()[everywhere_.size()];
    const auto of = [&](size_t place) {
      return facts_of(graph_, node.operands[place], std::max<uint8_t>(node.operand_width(place), 8));
    };
    const bool follows = node.signature() && std::ranges::all_of(node.operands, [&](Value operand) {
                           return holds_everywhere(operand);
                         });
    const Facts sure = follows ? facts_after(*node.signature(), of(0), of(1), of(2))
                               : no_facts(std::max<uint8_t>(node.width, 8));
    everywhere_.push_back(join(node.facts, sure) == node.facts);
  }
  return everywhere_[index_of(value)];
}

Condition FlagRules::checked_regardless(const Growth& growth) {
  Comparison check = growth.check;
  check.x = selection(graph_, {growth.grows, check.x, growth.before}, check.width);
  has_freed_sums_ = true;
  return {compare(graph_, check)};
}

/// `a - b < 0` is `a < b`, if the difference cannot wrap.
std::optional<Comparison> FlagRules::without_difference(Comparison comparison) const {
  if (comparison.y != 0 || !is_secret(comparison.x) || !graph_[comparison.x].is(isa::Op::Sub))
    return std::nullopt;
  const std::vector<Value>& operands = graph_[comparison.x].operands;
  const Interval a = interval_of(facts_of(graph_, operands[0], comparison.width), true);
  const Interval b = interval_of(facts_of(graph_, operands[1], comparison.width), true);
  const bool keeps_order = isa::is_signed(comparison.op) &&
                           common_wrap({a.first - b.last, a.last - b.first}, comparison.width, true) == 0;
  if (!keeps_order && comparison.op != isa::Op::Eq && comparison.op != isa::Op::Ne) return std::nullopt;
  return Comparison{comparison.op, comparison.width, operands[0], operands[1]};
}

/// What a loop's exits leave, and nothing else needs, is compared at each exit and never refreshed: as for
/// `memcmp(a, b, n) < 0`. The other operand is public, or comes of the same exits.
std::optional<Value> FlagRules::compared_at_exits(Comparison comparison) {
  // Comparing two secrets takes three CMuxes a bit, and refreshing them a refresh a bit.
  constexpr size_t kFewestExits = 4, kMostComparisons = kRefreshCmuxes / 3;
  if (!is_secret(comparison.x)) comparison = comparison.mirrored();
  const auto goes_on = [&](Value value) {
    return uses_.of(value).all <= 1 ? choice_of(graph_, value) : std::nullopt;
  };
  const auto is_readable = [&](Value value) { return !is_secret(value) || uses_.of(value).others > 0; };
  size_t comparisons = 0;
  std::vector<std::pair<Condition, Comparison>> exits;
  const auto take = [&](Condition condition, Comparison test) {
    const std::optional<Comparison> direct = without_difference(test);
    exits.emplace_back(condition, direct ? *direct : test);
    comparisons += !direct && is_secret(test.x | test.y);
    return direct || (is_readable(test.x) && is_readable(test.y) && comparisons <= kMostComparisons);
  };
  while (std::optional<Choice> mine = goes_on(comparison.x)) {
    if (goes_on(mine->yes)) mine = mine->turned_round();
    std::optional<Choice> theirs =
        is_secret(comparison.y) ? goes_on(comparison.y) : Choice{mine->condition, comparison.y, comparison.y};
    if (theirs && theirs->condition != mine->condition) theirs = theirs->turned_round();
    if (!theirs || theirs->condition != mine->condition ||
        !take(mine->condition, {comparison.op, comparison.width, mine->yes, theirs->yes}))
      return std::nullopt;
    comparison.x = mine->no, comparison.y = theirs->no;
  }
  if (exits.size() < kFewestExits || !take({1}, comparison)) return std::nullopt;
  Selections selections(graph_, uses_);
  Value flag = 0;
  for (const auto& [condition, test] : exits | std::views::reverse) {
    const std::optional<Comparison> own = comparison_in(graph_, condition);
    const bool is_same = own && own->x == test.x && own->y == test.y;
    const Value outcome = is_same && own->op == test.op                     ? 1
                          : is_same && own->op == isa::negation_of(test.op) ? 0
                                                                            : compare(graph_, test);
    flag = is_secret(condition.value) ? selections.select({condition, outcome, flag}, 8, {}) : outcome;
  }
  return flag;
}

}  // namespace lutra::vm
