#include "vm/weigher.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"
#include "vm/graph.h"

namespace lutra::vm {
namespace {

/// A long computation on few bits will be one table.
constexpr uint32_t kLongCone = 64;

unsigned bits_of_node(const Node& node) { return narrowing_of(node.facts, node.width).bits; }

uint64_t weight_of_instruction(const Graph& graph, const Node& node) {
  const auto bits = [&](size_t place) -> uint64_t {
    return is_secret(node.operands[place]) ? bits_of_node(graph[node.operands[place]]) : 0;
  };
  if (node.is_wiring()) return 1;
  const uint64_t bytes = std::max<uint64_t>(1, (bits_of_node(node) + 7) / 8);
  const isa::Family family = isa::family_of(node.signature()->op);
  if (family == isa::Family::Quotient) return 8 + bits(0) * std::max<uint64_t>(bits(1), 4) / 4;
  if (family == isa::Family::Product)
    return bytes + std::max<uint64_t>(bits(0), 4) * std::max<uint64_t>(bits(1), 4) / 32;
  if (family == isa::Family::Logic) return (bytes + 1) / 2;
  if (family == isa::Family::Comparison) return 1 + std::max(bits(0), bits(1)) / 32;
  return family == isa::Family::Curve ? 8 * bytes : bytes;
}

uint64_t weight_of(const Graph& graph, const Node& node) {
  if (node.backend > Backend::Lhe)
    return node.is_function() ? 32 * std::max(1, node.width / 16) : 64 * node.operands.size();
  if (node.signature()) return weight_of_instruction(graph, node);
  if (const auto* const look_up = node.as<operation::LookUp>())
    return 8 + graph.table(look_up->table)->size() * node.width / (1 << 21);
  if (node.as<operation::Load>()) return 8 + node.operands.size() / 64;
  // Each store brings the refresh of whole pages nearer.
  if (node.as<operation::Store>()) return 16 * node.operands.size();
  return node.as<operation::Patch>() ? node.operands.size() / 10 : 1;
}

}  // namespace

Narrowing narrowing_of(const Facts& facts, unsigned width) {
  const uint64_t all = isa::all_ones(width);
  const unsigned unknown = std::bit_width(all & ~facts.zeros & ~facts.ones);
  const unsigned as_unsigned = std::min<unsigned>(unknown, std::bit_width(std::min(facts.highest, all)));
  const auto magnitude = [](int64_t value) { return static_cast<uint64_t>(value < 0 ? ~value : value); };
  const unsigned as_signed =
      1 + std::bit_width(magnitude(facts.signed_lowest) | magnitude(facts.signed_highest));
  return as_signed < as_unsigned ? Narrowing{as_signed, true} : Narrowing{as_unsigned, false};
}

bool Weigher::find_roots(const Graph& graph, Entry& entry) const {
  const Node& node = graph.nodes().back();
  if (!node.is_function() || node.backend > Backend::Lhe) return false;
  unsigned bits = 0;
  for (const Value operand : node.operands) {
    if (!is_secret(operand)) continue;
    const Entry& theirs = entries_[index_of(operand)];
    if (theirs.roots[0] == kNoNode) return false;
    for (const uint32_t root : theirs.roots) {
      if (root == kNoNode || root == entry.roots[0] || root == entry.roots[1]) continue;
      if (entry.roots[1] != kNoNode) return false;
      entry.roots[entry.roots[0] != kNoNode] = root;
      bits += bits_of_node(graph.nodes()[root]);
    }
  }
  return bits <= kMostTabulatedBits && entry.roots[0] != kNoNode;
}

void Weigher::add_last(const Graph& graph) {
  const Node& node = graph.nodes().back();
  const auto is_input = [&](Value value) { return is_secret(value) && entries_[index_of(value)].is_input; };
  Entry entry;
  bool light = node.is_wiring() && node.backend <= Backend::Lhe;
  if (find_roots(graph, entry)) {
    light |= ++entries_[entry.roots[0]].dependants > kLongCone;
  } else {
    const bool narrow = node.width > 0 && bits_of_node(node) <= kMostTabulatedBits;
    entry.roots = {narrow ? static_cast<uint32_t>(entries_.size()) : kNoNode, kNoNode};
  }
  const bool on_input = std::ranges::any_of(node.operands, is_input);
  entry.is_input =
      node.as<operation::Source>() || (on_input && (node.as<operation::Element>() || node.is_wiring()));
  light |= entry.is_input || (on_input && node.backend <= Backend::Lhe && node.adds_or_subtracts());
  // A weighted bit is a few CMuxes of a sum, its addition included.
  const auto is_term = [&](Value value) { return is_secret(value) && entries_[index_of(value)].is_term; };
  const auto is_bit = [&](Value value) { return is_secret(value) && bits_of_node(graph[value]) == 1; };
  const bool may_merge = node.backend <= Backend::Lhe;
  entry.is_term = may_merge && (node.is(isa::Op::Mul) || node.is(isa::Op::Shl)) &&
                  std::ranges::count_if(node.operands, is_secret) == 1 &&
                  std::ranges::any_of(node.operands, is_bit);
  const bool adds_term = may_merge && node.is(isa::Op::Add) && std::ranges::any_of(node.operands, is_term);
  entries_.push_back(entry);
  if (adds_term) return;
  parts_ += entry.is_input || entry.is_term ? 1 : weight_of(graph, node) * (light ? 1 : kParts);
}

}  // namespace lutra::vm
