#include "vm/rewrite/expressions.h"

#include "isa/instructions.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {
namespace {

/// The condition that a node copies or inverts.
std::optional<Condition> source_of(const Graph& graph, const Node& node) {
  using isa::Op;
  if (!node.signature() || !is_secret(node.operands[0])) return std::nullopt;
  const Value x = node.operands[0], y = node.operands[1], z = node.operands[2];
  if (is_secret(y) || is_secret(z)) return std::nullopt;
  if (node.is(Op::Csel) && (y == 0) != (z == 0)) return Condition{x, y == 0};
  if (y > 1 || !is_flag(graph, x)) return std::nullopt;
  if (node.is(Op::Zext) || node.is(Op::Trunc) || node.is(Op::Lo) || (node.is(Op::And) && y == 1))
    return Condition{x};
  if (node.is(Op::Xor) || node.is(Op::Ne) || node.is(Op::Eq))
    return Condition{x, (y == 1) != node.is(Op::Eq)};
  return std::nullopt;
}

}  // namespace

Facts facts_of(const Graph& graph, Value value, uint8_t width) {
  if (!is_secret(value)) return exactly(graph.bits_of(value), width);
  const Facts& facts = graph[value].facts;
  return facts.highest < UINT64_MAX ? facts : meet(facts, no_facts(width), width).value_or(no_facts(width));
}

Value compute(Graph& graph, const isa::Signature& signature, const std::array<Value, 3>& operands,
              const Facts& known) {
  const auto of = [&](size_t place) {
    return facts_of(graph, operands[place], std::max<uint8_t>(signature.operands[place], 8));
  };
  Facts facts = facts_after(signature, of(0), of(1), of(2));
  if (known != Facts()) facts = meet(facts, known, signature.width).value_or(facts);
  return graph.apply(signature, operands[0], operands[1], operands[2], facts);
}

Value resized(Graph& graph, Value secret, uint8_t width, const Facts& known) {
  const uint8_t from = graph.width_of(secret);
  if (from == width) return secret;
  return compute(graph, {from < width ? isa::Op::Zext : isa::Op::Trunc, width, {from}}, {secret}, known);
}

bool is_flag(const Graph& graph, Value value) {
  if (!is_secret(value)) return value <= 1;
  const Node& node = graph[value];
  return node.facts.highest <= 1 ||
         (node.signature() && isa::family_of(node.signature()->op) == isa::Family::Comparison);
}

Condition plain(const Graph& graph, Condition condition) {
  constexpr unsigned kMostSteps = 16;  // So that a long run of negations is not walked from each of them.
  for (unsigned step = 0; step < kMostSteps && is_secret(condition.value); ++step) {
    const std::optional<Condition> source = source_of(graph, graph[condition.value]);
    if (!source) break;
    condition = condition.inverted ? !*source : *source;
  }
  return condition;
}

Value flag_of(Graph& graph, Condition condition) {
  if (!is_secret(condition.value)) return (condition.value != 0) != condition.inverted;
  const uint8_t width = graph.width_of(condition.value);
  if (width == 8 && is_flag(graph, condition.value))
    return condition.inverted ? compute(graph, isa::Op::Xor, 8, condition.value, 1) : condition.value;
  return compute(graph, {condition.inverted ? isa::Op::Eq : isa::Op::Ne, 8, {width, width}},
                 {condition.value});
}

std::optional<Comparison> comparison_in(const Graph& graph, Condition condition) {
  if (!is_secret(condition.value)) return std::nullopt;
  const Node& node = graph[condition.value];
  if (!node.signature() || isa::family_of(node.signature()->op) != isa::Family::Comparison ||
      node.backend > Backend::Lhe)
    return std::nullopt;
  const isa::Op op = node.signature()->op;
  return Comparison{condition.inverted ? isa::negation_of(op) : op, node.operand_width(0), node.operands[0],
                    node.operands[1]};
}

Value compare(Graph& graph, const Comparison& comparison) {
  return compute(graph, {comparison.op, 8, {comparison.width, comparison.width}},
                 {comparison.x, comparison.y});
}

std::optional<Choice> choice_of(const Graph& graph, Value value) {
  if (!is_secret(value)) return std::nullopt;
  const Node& node = graph[value];
  if (!node.signature() || isa::family_of(node.signature()->op) != isa::Family::Selection ||
      node.backend > Backend::Lhe || !is_secret(node.operands[0]))
    return std::nullopt;
  return Choice{plain(graph, {node.operands[0], node.is(isa::Op::Ncdup)}), node.operands[1],
                node.operands[2]};
}

Value selection(Graph& graph, Choice choice, uint8_t width, const Facts& known) {
  if (choice.condition.inverted) choice = choice.turned_round();
  const Value condition = choice.condition.value;
  if (choice.yes == choice.no || !is_secret(condition)) return condition != 0 ? choice.yes : choice.no;
  return compute(graph, {isa::Op::Csel, width, {graph.width_of(condition), width, width}},
                 {condition, choice.yes, choice.no}, known);
}

}  // namespace lutra::vm
