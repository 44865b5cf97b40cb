#include "vm/rewrite/usage.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

bool is_in(const Node& node, isa::Family family) {
  return node.signature() && isa::family_of(node.signature()->op) == family;
}

/// Whether whole digits of its operands become its own, so that it needs no bit.
bool moves_digits(const Node& node) { return is_in(node, isa::Family::Move) && !node.is(isa::Op::Sext); }

bool makes_flag(const Node& selection) { return selection.operands[1] <= 1 && selection.operands[2] <= 1; }

bool is_linear_step(const Node& node) { return node.adds_or_subtracts() || node.is(isa::Op::Neg); }

bool takes_high_bits(const Graph& graph, const Node& node) {
  if (node.is(isa::Op::Sdiv))
    return !is_secret(node.operands[1]) && std::has_single_bit(graph.bits_of(node.operands[1]));
  return node.is_wiring() && (node.is(isa::Op::Shr) || node.is(isa::Op::Sar) || node.is(isa::Op::Hi));
}

/// The low bits of an operand that decide the low `wanted` of the result.
unsigned low_bits_needed(const Graph& graph, const Node& node, size_t place, unsigned wanted) {
  using isa::Op;
  const unsigned width = node.operand_width(place);
  if (node.is(Op::And) && !is_secret(node.operands[1 - place]))
    return std::bit_width(graph.bits_of(node.operands[1 - place]) & isa::all_ones(wanted));
  if (node.is(Op::Shl) && place == 0)
    return wanted -
           (is_secret(node.operands[1]) ? 0 : std::min<uint64_t>(wanted, graph.bits_of(node.operands[1])));
  const bool from_below = is_linear_step(node) || node.is(Op::Mul) || is_in(node, isa::Family::Logic) ||
                          (is_in(node, isa::Family::Move) && !node.is(Op::Hi) && !node.is(Op::Pack)) ||
                          (is_in(node, isa::Family::Selection) && place > 0);
  return from_below ? std::min(wanted, width) : width;
}

}  // namespace

std::vector<Usage> find_usage(const Window& window, bool ready) {
  const Graph& graph = window.graph;
  std::vector<Usage> usage(graph.nodes().size());
  for (const Value root : window.pages) ++usage[index_of(root)].users;
  for (const Value root : window.live) {
    if (!is_secret(root)) continue;
    Usage& live = usage[index_of(root)];
    live = {.users = live.users + 1, .low_bits = graph.width_of(root), .bits_wanted = ready, .lasting = true};
  }
  for (size_t index = usage.size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    const Usage own = usage[index];
    for (size_t place = 0; own.users > 0 && place < node.operands.size(); ++place) {
      if (!is_secret(node.operands[place])) continue;
      Usage& operand = usage[index_of(node.operands[place])];
      const bool arm = is_in(node, isa::Family::Selection) && place > 0;
      const bool stored = node.as<operation::Patch>() || (node.as<operation::Store>() && place == 2);
      const bool read = moves_digits(node) ? own.bits_read : !arm && !stored;
      ++operand.users;
      operand.sums += is_linear_step(node) || takes_high_bits(graph, node);
      const bool truncates = node.is(isa::Op::Trunc) || node.is(isa::Op::Lo);
      operand.selections += arm;
      operand.stores += stored || (truncates && own.stores + own.sums == own.users);
      operand.low_bits = std::max(operand.low_bits, low_bits_needed(graph, node, place, own.low_bits));
      operand.steered +=
          is_in(node, isa::Family::Selection) && place == 0 && (own.bits_wanted || !makes_flag(node));
      operand.squared |= node.is(isa::Op::Mul) && node.operands[0] == node.operands[1];
      operand.bits_read |= read;
      operand.xored |= node.is(isa::Op::Xor) && !node.is_wiring();
      operand.bits_wanted |= read || ((arm || moves_digits(node)) && own.bits_wanted);
      operand.lasting |= !node.as<operation::Patch>() || own.lasting;
    }
  }
  return usage;
}

}  // namespace lutra::vm
