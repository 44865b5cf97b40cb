#include "vm/optimise/choices.h"

#include <algorithm>

#include "isa/instructions.h"

namespace lutra::vm {

Choices::Choices(const Graph& graph, const std::vector<Usage>& usage)
    : graph_(graph), usage_(usage), flags_(usage.size()), conditions_(usage.size()), inner_(usage.size()) {
  using isa::Op;
  for (size_t index = 0; index < usage.size(); ++index) {
    const Node& node = graph.nodes()[index];
    const Value value = kFirstNode + index;
    conditions_[index] = {value};
    flags_[index] = node.facts.highest <= 1;
    if (!node.signature()) continue;
    const Value x = node.operands[0];
    const Value y = node.operands[1];
    const bool resizes = node.is(Op::Zext) || node.is(Op::Trunc) || node.is(Op::Lo);
    const bool of_flags = is_flag(x) && is_flag(y);
    if (isa::family_of(node.signature()->op) == isa::Family::Comparison ||
        (of_flags && (resizes || node.is(Op::And) || node.is(Op::Or) || node.is(Op::Xor))))
      flags_[index] = true;
    if (of_flags && !is_secret(y)) {
      if (resizes || (node.is(Op::And) && y == 1)) conditions_[index] = condition_of(x);
      if (node.is(Op::Xor) || node.is(Op::Ne) || node.is(Op::Eq))
        conditions_[index] = (y == 1) == node.is(Op::Eq) ? condition_of(x) : !condition_of(x);
    }
    if (usage[index].users == 0) continue;
    if (const std::optional<Link> link = link_of(value)) inner_[index_of(link->others)] = true;
  }
}

Condition Choices::condition_of(Value value) const {
  return is_secret(value) ? conditions_[index_of(value)] : Condition{value};
}

std::optional<Choice> Choices::choice_of(Value value) const {
  if (!is_secret(value)) return std::nullopt;
  const Node& node = graph_[value];
  if (!node.signature() || isa::family_of(node.signature()->op) != isa::Family::Selection ||
      node.backend > Backend::Lhe || !is_secret(node.operands[0]))
    return std::nullopt;
  const Condition condition = condition_of(node.operands[0]);
  return Choice{node.is(isa::Op::Ncdup) ? !condition : condition, node.operands[1], node.operands[2]};
}

/// `g or c ? (g ? a : b) : d` has exits g and c.
std::optional<Choices::Link> Choices::link_after_others(const Choice& choice) const {
  const Node& guard = graph_[choice.condition.value];
  const bool inverted = choice.condition.inverted;
  const std::optional<Choice> before = choice_of(choice.yes);
  if (!before || usage_[index_of(choice.yes)].users > 1 || !guard.is(inverted ? isa::Op::And : isa::Op::Or) ||
      (inverted && !(is_flag(guard.operands[0]) && is_flag(guard.operands[1]))))
    return std::nullopt;
  for (const size_t place : {0, 1}) {
    const Condition earlier = condition_of(guard.operands[place]);
    const Condition own = condition_of(guard.operands[1 - place]);
    if (earlier.value == before->condition.value && is_secret(own.value))
      return Link{choice.yes, inverted ? !earlier : earlier, inverted ? !own : own, choice.no};
  }
  return std::nullopt;
}

std::optional<Choices::Link> Choices::link_of(Value value) const {
  const std::optional<Choice> choice = choice_of(value);
  if (!choice) return std::nullopt;
  for (const Choice& way : {*choice, choice->turned_round()}) {
    if (const std::optional<Link> link = link_after_others(way)) return link;
  }
  const auto goes_on = [&](Value arm) { return choice_of(arm) && usage_[index_of(arm)].users == 1; };
  if (goes_on(choice->yes) == goes_on(choice->no)) return std::nullopt;
  const Choice way = goes_on(choice->no) ? *choice : choice->turned_round();
  return Link{way.no, std::nullopt, way.condition, way.yes};
}

std::optional<ExitChain> Choices::chain_of(Value value) const {
  if (!is_secret(value) || inner_[index_of(value)]) return std::nullopt;
  std::optional<Link> link = link_of(value);
  if (!link) return std::nullopt;
  ExitChain chain;
  for (; link && !link->earlier; link = link_of(value = link->others))
    chain.exits.push_back({link->condition, link->value});
  if (!link) {
    // The last exit has the older value.
    const Choice last = *choice_of(value);
    const Choice way = last.yes < last.no ? last : last.turned_round();
    chain.exits.push_back({way.condition, way.yes});
    chain.otherwise = way.no;
    return chain;
  }
  const size_t first = chain.exits.size();
  chain.otherwise = link->value;
  chain.has_guards = true;
  for (;;) {
    const Choice found = *choice_of(link->others);
    const Choice before = found.condition == *link->earlier ? found : found.turned_round();
    chain.exits.push_back({link->condition, before.no});
    link = link_after_others(before);
    if (link) continue;
    chain.exits.push_back({before.condition, before.yes});
    std::reverse(chain.exits.begin() + static_cast<ptrdiff_t>(first), chain.exits.end());
    return chain;
  }
}

}  // namespace lutra::vm
