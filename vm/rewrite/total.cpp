#include "vm/rewrite/total.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "vm/plan/cost.h"

namespace lutra::vm {

using isa::Op;

uint64_t Total::plus_product(uint64_t start, uint64_t weight, Integer factor) const {
  if (wraps_by_itself())
    return (start + weight * static_cast<uint64_t>(factor)) & static_cast<uint64_t>(modulus - 1);
  using Natural = unsigned __int128;
  const auto residue = static_cast<Natural>((factor % modulus + modulus) % modulus);
  return (start + weight * residue) % static_cast<Natural>(modulus);
}

void Total::group_terms(const Graph& old) {
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
  std::ranges::sort(terms, {}, &Term::value);
  if (terms.size() < 2 || !wraps_by_itself()) return;
  if (terms.size() >= kFewestCases) group_by_key(old);
  if (op == Op::Add) group_by_factor(old);
}

void Total::group_by_key(const Graph& old) {
  std::map<Value, std::map<uint64_t, std::pair<Term*, Value>>> by_key;
  for (Term& term : terms) {
    const std::optional<KeyedTerm> found = keyed_term_of(old, term.value);
    if (found && term.weight == 1 && old.width_of(term.value) == old.width_of(top))
      by_key[found->test.key].try_emplace(found->test.bits, &term, found->value);
  }
  for (const auto& [key, members] : by_key) {
    if (members.size() < kFewestCases) continue;
    Keyed& group = keyed.emplace_back(Keyed{key});
    for (const auto& [bits, member] : members) group.cases[bits] = member.second, member.first->weight = 0;
  }
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
}

void Total::group_by_factor(const Graph& old) {
  const auto is_product = [&](const Term& term) {
    const Node& node = old[term.value];
    return (node.is(Op::Mul) || node.is(Op::Mulw)) && node.backend <= Backend::Lhe &&
           node.width >= old.width_of(top) && is_secret(node.operands[0]) && is_secret(node.operands[1]);
  };
  std::map<Value, size_t> counts;
  for (const Term& term : terms) {
    if (is_product(term)) ++counts[old[term.value].operands[0]], ++counts[old[term.value].operands[1]];
  }
  std::map<Value, std::vector<std::pair<Term*, Value>>> by_factor;
  for (Term& term : terms) {
    if (!is_product(term)) continue;
    const std::vector<Value>& factors = old[term.value].operands;
    const bool second = counts[factors[1]] > counts[factors[0]];
    by_factor[factors[second]].emplace_back(&term, factors[!second]);
  }
  const auto bits_of = [&](Value value) -> size_t {
    return narrowing_of(old[value].facts, old.width_of(value)).bits;
  };
  for (const auto& [factor, members] : by_factor) {
    size_t all_bits = 0, total_bits = 0;
    for (const auto& [term, other] : members)
      all_bits += bits_of(other), total_bits = std::max(total_bits, bits_of(other));
    total_bits += std::bit_width(members.size());
    // The inner sum has to be refreshed.
    if (all_bits * bits_of(factor) <=
        all_bits + total_bits * (bits_of(factor) + kRefreshCmuxes / 2 / kCmuxesATerm))
      continue;
    Factored& group = factored.emplace_back(Factored{factor});
    for (const auto& [term, other] : members) group.terms.push_back({other, std::exchange(term->weight, 0)});
  }
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
}

Value Total::write_terms(Rewriter& rewriter, const std::vector<Term>& some, Value start,
                         uint8_t width) const {
  Graph& graph = rewriter.graph;
  for (const Term& term : some) {
    const bool negative = op == Op::Add && wraps_by_itself() && term.weight > modulus / 2;
    const auto size = static_cast<uint64_t>(negative ? modulus - term.weight : term.weight);
    Value part = resized(graph, rewriter[term.value], width);
    if (size != 1) part = compute(graph, Op::Mul, width, part, graph.constant(size));
    start = start == 0 && !negative ? part : compute(graph, negative ? Op::Sub : op, width, start, part);
  }
  return start;
}

Value Total::write(const Graph& old, Rewriter& rewriter) const {
  Graph& graph = rewriter.graph;
  const Node& result = old[top];
  uint8_t width = result.width;
  if (!wraps_by_itself()) {
    unsigned __int128 highest = constant;
    for (const Term& term : terms) {
      highest += static_cast<unsigned __int128>(term.weight) *
                 facts_of(old, term.value, old.width_of(term.value)).highest;
      if (highest > UINT64_MAX) return 0;
    }
    while (highest > isa::all_ones(width)) width *= 2;
  }
  Value total = write_terms(rewriter, terms, graph.constant(constant), width);
  const auto add = [&](Value more) { total = total == 0 ? more : compute(graph, op, width, total, more); };
  for (Keyed group : keyed) {
    for (auto& [bits, value] : group.cases) value = rewriter[value];
    add(select_by_key(graph, rewriter[group.key], group.cases, 0, width));
  }
  for (const Factored& group : factored) {
    const Value inner = write_terms(rewriter, group.terms, 0, width);
    add(compute(graph, Op::Mul, width, inner, resized(graph, rewriter[group.factor], width)));
  }
  if (modulus <= isa::all_ones(width))
    total = compute(graph, wraps_by_itself() ? Op::And : Op::Mod, width, total,
                    graph.constant(modulus - wraps_by_itself()));
  if (!is_secret(total)) return total;
  return resized(graph, total, result.width);
}

}  // namespace lutra::vm
