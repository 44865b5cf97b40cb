#include "vm/rewrite/linear_steps.h"

#include <bit>

#include "vm/rewrite/expressions.h"

namespace lutra::vm {
namespace {

using isa::Op;

/// The m of `x - (c ? m : 0)`, if that is always below m. Had it wrapped, it would not be.
std::optional<uint64_t> modulus_subtracted(const Graph& graph, const Node& node) {
  const std::optional<Choice> choice = node.is(Op::Sub) ? choice_of(graph, node.operands[1]) : std::nullopt;
  if (!choice || is_secret(choice->yes | choice->no) || (choice->yes != 0 && choice->no != 0))
    return std::nullopt;
  const uint64_t modulus = graph.bits_of(choice->yes | choice->no);
  if (!is_secret(node.operands[0]) || node.facts.highest >= modulus ||
      modulus > isa::all_ones(node.width - 1))
    return std::nullopt;
  return modulus;
}

std::optional<LinearStep> form_of(const Graph& graph, const Node& node) {
  const Value x = node.operands[0], y = node.operands[1];
  const Integer ring = Integer{1} << node.width;
  const auto multiple = [&](Value operand, Integer factor, Integer modulus, unsigned reduction = 0) {
    return LinearStep{.parts = {{{operand, factor}}}, .modulus = modulus, .reduction = reduction};
  };
  if (const std::optional<uint64_t> modulus = modulus_subtracted(graph, node))
    return multiple(x, 1, *modulus, 1);
  if (node.adds_or_subtracts())
    return LinearStep{.parts = {{{x, 1}, {y, node.is(Op::Add) ? 1 : -1}}}, .modulus = ring};
  if (node.is(Op::Neg)) return multiple(x, -1, ring);
  if (node.is(Op::Zext) || node.is(Op::Trunc) || node.is(Op::Lo)) return multiple(x, 1, ring);
  if (is_secret(x) && is_secret(y)) return std::nullopt;
  const uint64_t constant = graph.bits_of(std::min(x, y));
  if (node.is(Op::Mul)) return multiple(std::max(x, y), isa::as_signed(constant, node.width), ring);
  if (node.is(Op::And) && std::has_single_bit(constant + 1))
    return multiple(std::max(x, y), 1, Integer{constant} + 1);
  if (is_secret(y)) return std::nullopt;
  if (node.is(Op::Shl) && constant < node.width) return multiple(x, Integer{1} << constant, ring);
  if (node.is(Op::Mod) && constant > 0) return multiple(x, 1, constant, 2);
  if (node.is(Op::Sext) && facts_of(graph, x, node.operand_width(0)).signed_lowest >= 0)
    return multiple(x, 1, ring);
  return std::nullopt;
}

}  // namespace

std::optional<LinearStep> linear_step_of(const Graph& graph, const Node& node) {
  std::optional<LinearStep> step =
      node.signature() && node.backend <= Backend::Lhe ? form_of(graph, node) : std::nullopt;
  if (!step) return step;
  Interval all;
  for (const auto& [operand, factor] : step->parts) {
    const Facts facts = facts_of(graph, operand, node.operand_width(0));
    all.first += factor * (factor < 0 ? facts.highest : facts.lowest);
    all.last += factor * (factor < 0 ? facts.lowest : facts.highest);
    if (!is_secret(operand)) step->constant += factor * facts.lowest;
  }
  step->is_exact = all.first >= 0 && all.last < step->modulus;
  return step;
}

}  // namespace lutra::vm
