// From a builder's nodes to numbered instructions.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "sealed/builder.h"

namespace lutra::sealed {

/// The first instruction that control reaches from a node.
size_t Builder::resolve(size_t node) {
  std::unordered_set<size_t> passed;
  while (!nodes_[node].instruction) {
    // A loop of nothing but jumps needs an instruction to spin on.
    if (!passed.insert(node).second) {
      nodes_[node].instruction = idle(std::nullopt);
      break;
    }
    node = position_of(*nodes_[node].next);
  }
  return node;
}

/// Its next instruction, its target, and the one whose number it stores, if any.
std::vector<size_t> Builder::successors(size_t node) {
  const Node& from = nodes_[node];
  std::vector<size_t> found = {resolve(from.next ? position_of(*from.next) : node + 1)};
  found.push_back(from.target ? resolve(position_of(*from.target)) : found[0]);
  if (from.operand) found.push_back(resolve(position_of(*from.operand)));
  return found;
}

Bytecode Builder::link(Interface interface) {
  go(halt_);
  // A program that does nothing has the same node in both of these places.
  std::vector<size_t> order = {position_of(halt_), resolve(0)};
  static_assert(kHalt == 0 && kEntry == 1);
  std::unordered_set<size_t> reached(order.begin(), order.end());
  std::unordered_set<size_t> stored;
  for (size_t index = 0; index < order.size(); ++index) {
    const std::vector<size_t> after = successors(order[index]);
    if (nodes_[order[index]].operand) stored.insert(after.back());
    for (const size_t node : after) {
      if (reached.insert(node).second) order.push_back(node);
    }
  }
  if (order.size() > limits_.instructions)
    throw TooLarge(limits_.own_instructions(), "bytecode instructions");

  // Numbers that are stored must fit a byte.
  std::partition(order.begin() + kEntry + 1, order.end(), [&](size_t node) { return stored.contains(node); });
  std::unordered_map<size_t, uint16_t> numbers;
  for (size_t index = 0; index < order.size(); ++index) numbers.try_emplace(order[index], index);
  for (const size_t node : order) {
    const std::vector<size_t> after = successors(node);
    Instruction& instruction = bytecode_.code.emplace_back(*nodes_[node].instruction);
    instruction.next = numbers[after[0]];
    instruction.target = numbers[after[1]];
    if (nodes_[node].operand) instruction.second = numbers[after.back()];
  }
  bytecode_.interface = std::move(interface);
  return std::move(bytecode_);
}

}  // namespace lutra::sealed
