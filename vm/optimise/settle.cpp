#include "vm/optimise/settle.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

namespace lutra::vm {
namespace {

using Cut = Circuit::Cut;
using Leaf = Circuit::Leaf;

constexpr uint8_t kDigitPairs = 3;

class Settler {
 public:
  explicit Settler(Circuit& circuit)
      : circuit_(circuit), diagrams_(circuit.diagrams), sizes_(2 * circuit.cuts.size(), -1) {
    demand.leaves.resize(circuit.leaves.size());
    demand.uses.resize(2 * circuit.cuts.size());
    demand.homes.resize(demand.uses.size());
    std::iota(demand.homes.begin(), demand.homes.end(), 0);
  }

  void want(Turned leaf) {
    if (!leaf.is_plain) demand.leaves[leaf.index] = true;
  }

  /// From the outputs back, so that all the uses of a cut are known when its turn comes.
  void settle_cuts() {
    size_t leaf = circuit_.leaves.size();
    for (size_t cut = circuit_.cuts.size();; settle_cut(--cut)) {
      for (const size_t first = cut == 0 ? 0 : circuit_.cuts[cut - 1].leaves_before; leaf > first;) {
        if (demand.leaves[--leaf]) count_uses(circuit_.leaves[leaf]);
      }
      if (cut == 0) return;
    }
  }

  void pair_lone_bits(unsigned threads) {
    for (const auto& [generation, cuts] : refreshes_by_generation()) {
      size_t count = cuts.size();
      std::optional<uint32_t> waiting;
      for (const uint32_t cut : cuts) {
        if (count <= threads) break;
        if (!circuit_.cuts[cut].single || demand.uses[2 * cut + 1] > 0) continue;
        if (waiting && (share_refresh(*waiting, cut) || share_refresh(cut, *waiting))) {
          waiting.reset();
          --count;
        } else {
          waiting = cut;
        }
      }
    }
  }

  Demand demand;

 private:
  bool is_used(size_t cut) const { return demand.uses[2 * cut] + demand.uses[2 * cut + 1] > 0; }
  Edge definition_of(uint32_t selector) const {
    return circuit_.cuts[selector / 2].definitions[selector % 2];
  }

  double size_of(uint32_t selector) {
    if (sizes_[selector] < 0) sizes_[selector] = std::ssize(diagrams_.nodes_of(definition_of(selector)));
    return sizes_[selector];
  }

  void count_uses(const Leaf& leaf) {
    for (const Turned operand : leaf.operands) want(operand);
    // Diagrams that end in constant digits share their nodes, once for each pair of those digits.
    const bool shared = leaf.lone && leaf.operands[0].is_plain;
    for (const Edge function : leaf.functions()) {
      for (const Edge node : diagrams_.nodes_of(function)) {
        if (shared && counted_.size() <= node / 2) counted_.resize(node + 1);
        if (shared && counted_[node / 2] == kDigitPairs) continue;
        if (shared) ++counted_[node / 2];
        demand.uses[diagrams_.selector(node)] += 1;
      }
    }
  }

  /// The CMuxes that `times` evaluations of a selector's definition add, with those of open cuts within it.
  double cost_of(uint32_t selector, double times) {
    if (times == 0) return 0;
    std::map<uint32_t, double> inner;
    for (const Edge node : diagrams_.nodes_of(definition_of(selector))) {
      if (!circuit_.cuts[diagrams_.selector(node) / 2].real) inner[diagrams_.selector(node)] += times;
    }
    double cost = times * size_of(selector);
    for (const auto& [open, uses] : inner) {
      const double ceiling = circuit_.cuts[open / 2].single ? kRefreshCmuxes : kRefreshCmuxes / 2;
      const double each = size_of(open) - 1;
      const double before = std::min(ceiling, demand.uses[open] * each);
      cost += std::min(ceiling, before + uses * each) - before;
    }
    return cost;
  }

  void settle_cut(size_t index) {
    if (!is_used(index)) return;
    Cut& cut = circuit_.cuts[index];
    const uint32_t low = 2 * index;
    if (!cut.real) {
      double by_diagrams = 0;
      // A lone bit is mostly a condition that others wait for, so it has its pass over the keys to itself.
      double by_refresh = cut.single ? (kRefreshTime + kPassTime) / kCmuxTime : kRefreshCmuxes;
      for (const uint32_t selector : {low, low + 1}) {
        by_diagrams += cost_of(selector, demand.uses[selector]);
        by_refresh += demand.uses[selector] + (circuit_.is_lone(cut.digit) ? cost_of(selector, 1) : 0);
      }
      cut.real = by_refresh < by_diagrams;
    }
    if (cut.real) {
      if (cut.is_computed()) want(cut.digit);
      return;
    }
    for (const uint32_t selector : {low, low + 1}) {
      for (const Edge node : diagrams_.nodes_of(definition_of(selector))) {
        demand.uses[diagrams_.selector(node)] += demand.uses[selector];
      }
    }
  }

  /// A refresh's generation is the longest chain of refreshes that ends in it. Equals are independent.
  std::map<uint32_t, std::vector<uint32_t>> refreshes_by_generation() {
    std::vector<uint32_t> of_leaf(circuit_.leaves.size());
    std::vector<uint32_t> of_selector(demand.uses.size());
    const auto of_operand = [&](Turned operand) { return operand.is_plain ? 0 : of_leaf[operand.index]; };
    const auto of_diagram = [&](Edge edge) {
      uint32_t latest = 0;
      for (const Edge node : diagrams_.nodes_of(edge))
        latest = std::max(latest, of_selector[diagrams_.selector(node)]);
      return latest;
    };
    std::map<uint32_t, std::vector<uint32_t>> refreshes;
    for (size_t index = 0, leaf = 0; index < circuit_.cuts.size(); ++index) {
      const Cut& cut = circuit_.cuts[index];
      for (; leaf < cut.leaves_before; ++leaf) {
        if (!demand.leaves[leaf]) continue;
        const Leaf& made = circuit_.leaves[leaf];
        of_leaf[leaf] = std::max(of_diagram(made.functions()[0]), of_diagram(made.functions()[1]));
        for (const Turned operand : made.operands)
          of_leaf[leaf] = std::max(of_leaf[leaf], of_operand(operand));
      }
      if (!is_used(index) || !cut.is_computed()) continue;
      if (cut.real) refreshes[of_operand(cut.digit) + 1].push_back(index);
      for (const uint32_t selector : {2 * index, 2 * index + 1}) {
        of_selector[selector] = cut.real ? of_operand(cut.digit) + 1 : of_diagram(definition_of(selector));
      }
    }
    return refreshes;
  }

  /// Makes the lone bit of `guest` the high bit of `host`: its diagram chooses the sign of the host's digit.
  bool share_refresh(uint32_t host, uint32_t guest) {
    const Turned own = circuit_.cuts[guest].digit;
    const Edge sign = definition_of(2 * guest);
    if (sign == Circuit::kUndefined || own.is_plain) return false;
    const Leaf& leaf = circuit_.leaves[own.index];
    if (leaf.functions() != std::array{sign & ~1U, kFalse}) return false;
    const Turned digit = circuit_.cuts[host].digit;
    if (cost_of(2 * guest, 1) > kRefreshCmuxes / 2.0) return false;
    if (circuit_.noise(digit) + diagrams_.depth(sign) > circuit_.budget()) return false;
    circuit_.set_line(circuit_.cuts[guest].line);
    circuit_.cuts[host].digit = circuit_.branch(sign, negated(digit), digit);
    demand.leaves.resize(circuit_.leaves.size());
    demand.homes[2 * guest] = 2 * host + 1;
    demand.uses[2 * host + 1] = demand.uses[2 * guest];
    return true;
  }

  Circuit& circuit_;
  Diagrams& diagrams_;
  std::vector<double> sizes_;
  std::vector<uint8_t> counted_;  ///< By node.
};

}  // namespace

Demand settle(Circuit& circuit, std::span<const Turned> leaves, std::span<const uint32_t> selectors,
              unsigned threads) {
  Settler settler(circuit);
  for (const Turned leaf : leaves) settler.want(leaf);
  for (const uint32_t selector : selectors) settler.demand.uses[selector] += 1;
  settler.settle_cuts();
  settler.pair_lone_bits(threads);
  return std::move(settler.demand);
}

}  // namespace lutra::vm
