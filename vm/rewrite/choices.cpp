#include "vm/rewrite/choices.h"

#include <algorithm>

namespace lutra::vm {

Choices::Choices(const Graph& graph, const std::vector<Usage>& usage)
    : graph_(graph), usage_(usage), inner_(usage.size()) {
  for (size_t index = 0; index < usage.size(); ++index) {
    if (usage[index].users == 0) continue;
    if (const std::optional<Link> link = link_of(kFirstNode + index)) inner_[index_of(link->others)] = true;
  }
}

/// `g or c ? (g ? a : b) : d` has exits g and c.
std::optional<Choices::Link> Choices::link_after_others(const Choice& choice) const {
  const Node& guard = graph_[choice.condition.value];
  const bool inverted = choice.condition.inverted;
  const std::optional<Choice> before = choice_of(graph_, choice.yes);
  if (!before || usage_[index_of(choice.yes)].users > 1 || !guard.is(inverted ? isa::Op::And : isa::Op::Or) ||
      (inverted && !(is_flag(graph_, guard.operands[0]) && is_flag(graph_, guard.operands[1]))))
    return std::nullopt;
  for (const size_t place : {0, 1}) {
    const Condition earlier = plain(graph_, {guard.operands[place]});
    const Condition own = plain(graph_, {guard.operands[1 - place]});
    if (earlier.value == before->condition.value && is_secret(own.value))
      return Link{choice.yes, inverted ? !earlier : earlier, inverted ? !own : own, choice.no,
                  choice.condition};
  }
  return std::nullopt;
}

std::optional<Choices::Link> Choices::link_of(Value value) const {
  const std::optional<Choice> choice = choice_of(graph_, value);
  if (!choice) return std::nullopt;
  for (const Choice& way : {*choice, choice->turned_round()}) {
    if (const std::optional<Link> link = link_after_others(way)) return link;
  }
  const auto goes_on = [&](Value arm) { return choice_of(graph_, arm) && usage_[index_of(arm)].users == 1; };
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
    const Choice last = *choice_of(graph_, value);
    const Choice way = last.yes < last.no ? last : last.turned_round();
    chain.exits.push_back({way.condition, way.yes});
    chain.otherwise = way.no;
    return chain;
  }
  const size_t first = chain.exits.size();
  chain.otherwise = link->value;
  chain.has_guards = true;
  for (;;) {
    const Choice found = *choice_of(graph_, link->others);
    const Choice before = found.condition == *link->earlier ? found : found.turned_round();
    chain.exits.push_back({link->condition, before.no, link->guard});
    link = link_after_others(before);
    if (link) continue;
    chain.exits.push_back({before.condition, before.yes, before.condition});
    std::reverse(chain.exits.begin() + static_cast<ptrdiff_t>(first), chain.exits.end());
    return chain;
  }
}

}  // namespace lutra::vm
