#include "vm/optimise/simplify.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "isa/instructions.h"
#include "vm/optimise/addends.h"
#include "vm/optimise/algebra.h"
#include "vm/optimise/choices.h"
#include "vm/optimise/rewriter.h"

namespace lutra::vm {
namespace {

class Simplifier {
 public:
  using Op = isa::Op;

  explicit Simplifier(const Window& window)
      : old_(window.graph), usage_(find_usage(window)), choices_(old_, usage_), rewriter_(window) {}

  Window run() {
    for (size_t index = 0; index < usage_.size(); ++index) {
      if (usage_[index].users == 0) continue;
      const Node& node = old_.nodes()[index];
      graph_.set_origin(node.line, node.backend);
      const std::optional<Value> better =
          node.backend > Backend::Lhe ? std::nullopt : improve(kFirstNode + index);
      const Value value = better && is_secret(*better) ? *better : rewriter_.copy(node);
      rewriter_.set(index, value);
      uses_.add(value, usage_[index]);
    }
    return rewriter_.finish();
  }

 private:
  Condition renewed(Condition condition) { return {rewriter_[condition.value], condition.inverted}; }

  std::optional<Value> improve(Value value) {
    const Node& node = old_[value];
    if (!node.signature()) return std::nullopt;
    if (std::optional<ExitChain> chain = choices_.chain_of(value)) {
      for (ExitChain::Exit& exit : chain->exits) exit = {renewed(exit.condition), rewriter_[exit.value]};
      chain->otherwise = rewriter_[chain->otherwise];
      if (const std::optional<Value> total = running_total(*chain, node)) return total;
      if (const std::optional<Value> found = by_key(*chain, node)) return found;
      if (chain->has_guards) return first_match(*chain, node);
    }
    if (const std::optional<Choice> choice = choices_.choice_of(value))
      return select({renewed(choice->condition), rewriter_[choice->yes], rewriter_[choice->no]}, node.width,
                    node.facts);
    return algebra_.improve(node, rewriter_[node.operands[0]], rewriter_[node.operands[1]]);
  }

  Value plain_select(const Choice& choice, uint8_t width, const Facts& facts = {}) {
    if (choice.condition.inverted) return plain_select(choice.turned_round(), width, facts);
    if (choice.yes == choice.no) return choice.yes;
    const Value condition = choice.condition.value;
    return graph_.apply({Op::Csel, width, {graph_.width_of(condition), width, width}}, condition, choice.yes,
                        choice.no, facts);
  }

  Value select(Choice choice, uint8_t width, const Facts& facts) {
    if (choice.condition.inverted) choice = choice.turned_round();
    if (const std::optional<Value> extreme = as_extreme(choice, width, facts)) return *extreme;
    if (const std::optional<Value> sum = as_sum(choice, width, facts)) return *sum;
    return plain_select(choice, width, facts);
  }

  /// `a < b ? a : b` is `min`, with its operands in the order that lets it share the comparison.
  std::optional<Value> as_extreme(const Choice& choice, uint8_t width, const Facts& facts) {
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

  std::optional<Difference> difference_of(Value x, Value y,
                                          const std::optional<Assumption>& assumption = {}) const {
    return find_difference(graph_, {x, y}, [&](Value sum) { return uses_.of(sum).others == 0; }, assumption);
  }

  /// `c ? s + a : s + b` is `s + (c ? a : b)`, which joins the sum that s belongs to. Where c says which
  /// element an index names, a load at that index is that element: so `t[i] += x` is a term for each.
  std::optional<Value> as_sum(const Choice& choice, uint8_t width, const Facts& facts) {
    const Value condition = choice.condition.value;
    if (const std::optional<Assumption> assumption = assumption_of(condition, Op::Ne))
      return as_sum(choice.turned_round(), assumption, width, facts);
    std::optional<Assumption> assumption = assumption_of(condition, Op::Eq);
    for (size_t place = 0; place < 2 && !assumption && graph_[condition].is(Op::And); ++place)
      assumption = assumption_of(graph_[condition].operands[place], Op::Eq);
    return as_sum(choice, assumption, width, facts);
  }

  std::optional<Assumption> assumption_of(Value test, Op comparison) const {
    if (!is_secret(test) || !graph_[test].is(comparison)) return std::nullopt;
    const auto [constant, secret] = std::minmax(graph_[test].operands[0], graph_[test].operands[1]);
    return is_secret(constant) ? std::nullopt : std::optional(Assumption{secret, graph_.bits_of(constant)});
  }

  std::optional<Value> as_sum(const Choice& choice, const std::optional<Assumption>& assumption,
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

  Addend conditional_term(Condition condition, std::array<Addends, 2> arms, uint8_t width) {
    const bool negative =
        std::ranges::all_of(arms[0], &Addend::negative) && std::ranges::all_of(arms[1], &Addend::negative);
    for (Addends& arm : arms) {
      for (Addend& addend : arm) addend.negative ^= negative;
    }
    const Value yes = add_up(graph_, width, 0, arms[0]);
    return {plain_select({condition, yes, add_up(graph_, width, 0, arms[1])}, width), negative};
  }

  /// Each exit on its own condition: those do not wait for one another, as the guards of the paths do.
  Value first_match(const ExitChain& chain, const Node& result) {
    Value value = chain.otherwise;
    for (const ExitChain::Exit& exit : chain.exits | std::views::reverse)
      value = select({exit.condition, exit.value, value}, result.width, result.facts);
    return value;
  }

  using Cases = std::map<uint64_t, Value>;

  /// Exits that test one value against many close constants are a tree of selections on its bits.
  std::optional<Value> by_key(ExitChain chain, const Node& result) {
    constexpr size_t kFewestCases = 8, kMostSpread = 4;
    const auto test_of = [&](Condition condition) {
      return assumption_of(condition.value, condition.inverted ? Op::Ne : Op::Eq);
    };
    if (ExitChain::Exit& last = chain.exits.back(); !test_of(last.condition))
      last = {!last.condition, std::exchange(chain.otherwise, last.value)};
    Cases cases;
    const std::optional<Assumption> first = test_of(chain.exits[0].condition);
    for (const ExitChain::Exit& exit : chain.exits) {
      const std::optional<Assumption> test = test_of(exit.condition);
      if (!test || test->secret != first->secret) return std::nullopt;
      cases.try_emplace(test->bits, exit.value);
    }
    if (cases.size() < kFewestCases ||
        (cases.rbegin()->first - cases.begin()->first) / kMostSpread > cases.size())
      return std::nullopt;
    return pick_case(first->secret, cases, chain.otherwise, 0, graph_.width_of(first->secret), result);
  }

  /// For a key that is `from` but for its low `bits`.
  Value pick_case(Value key, const Cases& cases, Value otherwise, uint64_t from, unsigned bits,
                  const Node& result) {
    const auto found = cases.lower_bound(from);
    if (found == cases.end() || found->first - from > isa::all_ones(bits)) return otherwise;
    if (bits == 0) return found->second;
    const uint64_t half = uint64_t{1} << (bits - 1);
    const Value low = pick_case(key, cases, otherwise, from, bits - 1, result);
    const Value high = pick_case(key, cases, otherwise, from + half, bits - 1, result);
    const Value is_high = graph_.apply(Op::And, graph_.width_of(key), key, graph_.constant(half));
    return plain_select({{is_high}, high, low}, result.width);
  }

  /// Where each exit has the total so far, the result is one sum, each term under the guard of getting that
  /// far.
  std::optional<Value> running_total(const ExitChain& chain, const Node& result) {
    constexpr size_t kFewestExits = 4;
    if (chain.exits.size() < kFewestExits) return std::nullopt;
    std::vector<std::array<Addends, 2>> steps;
    size_t sums = 0;
    for (size_t exit = 0; exit < chain.exits.size(); ++exit) {
      const Value before = chain.exits[exit].value;
      const Value after = exit + 1 < chain.exits.size() ? chain.exits[exit + 1].value : chain.otherwise;
      const std::optional<Difference> found = difference_of(after, before);
      if (is_secret(before) && (!found || !found->rests[1].empty() || uses_.of(before).others > 0))
        return std::nullopt;
      sums += found.has_value();
      steps.push_back({found ? found->rests[0] : Addends{{after}, {before, true}}, {}});
    }
    if (2 * sums < steps.size()) return std::nullopt;
    Addends terms;
    Value reached = 1;
    for (size_t exit = 0; exit < steps.size(); ++exit) {
      const Condition leaves = chain.exits[exit].condition;
      const uint8_t width = graph_.width_of(leaves.value);
      const Value stays =
          graph_.apply({leaves.inverted ? Op::Ne : Op::Eq, 8, {width, width}}, leaves.value, 0);
      reached = exit == 0 ? stays : graph_.apply(Op::And, 8, reached, stays);
      terms.push_back(conditional_term({reached}, steps[exit], result.width));
    }
    return add_up(graph_, result.width, chain.exits[0].value, terms, result.facts);
  }

  const Graph& old_;
  std::vector<Usage> usage_;
  Choices choices_;
  Rewriter rewriter_;
  Graph& graph_ = rewriter_.graph;
  NewUses uses_;
  Algebra algebra_{graph_, uses_};
};

}  // namespace

Window simplified(const Window& window) { return Simplifier(window).run(); }

}  // namespace lutra::vm
