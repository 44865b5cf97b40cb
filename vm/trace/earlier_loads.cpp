#include "vm/trace/earlier_loads.h"

#include <algorithm>

#include "isa/meaning.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

class EarlierLoads::Search {
 public:
  Search(const EarlierLoads& loads, Graph& graph, Load& wanted, const CellAt& cell_at)
      : loads_(loads), graph_(graph), wanted_(wanted), cell_at_(cell_at) {
    // An address becomes an index by a subtraction and a shift.
    while (steps_.size() < kMostSteps) {
      const Node& node = graph[wanted.index];
      if (!node.signature() || node.is(isa::Op::Csel) || is_secret(node.operands[1]) ||
          !is_secret(node.operands[0]) || node.operands[2] != 0)
        break;
      steps_.insert(steps_.begin(), {*node.signature(), graph.bits_of(node.operands[1])});
      wanted.scheme.insert(wanted.scheme.end(),
                           {static_cast<uint64_t>(node.signature()->op), node.width, steps_[0].second});
      wanted.steps.push_back(node.facts);
      wanted.index = node.operands[0];
    }
  }

  std::optional<Value> recall(Value key, unsigned depth = kMostSteps) {
    if (!is_secret(key)) {
      uint64_t index = graph_.bits_of(key);
      for (const auto& [signature, constant] : steps_) index = isa::evaluate(signature, {index, constant});
      return cell_at_(index);
    }
    const Node node = graph_[key];
    if (const auto known = loads_.results_.find({key, wanted_.scheme});
        known != loads_.results_.end() && serves(known->second.first, node))
      return known->second.second;
    if (depth == 0 || !node.is(isa::Op::Csel) || node.backend > Backend::Lhe) return std::nullopt;
    const std::optional<Value> yes = recall(node.operands[1], depth - 1);
    const std::optional<Value> no = yes ? recall(node.operands[2], depth - 1) : std::nullopt;
    if (!no || yes == no) return no;
    const uint8_t width = wanted_.width;
    const auto facts_of = [&](Value value) {
      return is_secret(value) ? graph_[value].facts : exactly(graph_.bits_of(value), width);
    };
    return graph_.apply({isa::Op::Csel, width, {node.operand_width(0), width, width}}, node.operands[0], *yes,
                        *no, join(facts_of(*yes), facts_of(*no)));
  }

 private:
  static constexpr unsigned kMostSteps = 3;

  /// Whether it was right for every index that matters now, and read what is still there.
  bool serves(const Load& load, const Node& key) const {
    uint8_t width = key.width;
    Facts facts = meet(key.facts, no_facts(width), width).value_or(no_facts(width));
    for (size_t left = steps_.size(); const auto& [signature, constant] : steps_) {
      facts = facts_after(signature, facts, exactly(constant, std::max<uint8_t>(signature.operands[1], 8)),
                          exactly(0, 8));
      width = signature.width;
      if (--left > 0 && join(facts, load.steps[left]) != load.steps[left]) return false;
    }
    const std::optional<Facts> needed = meet(facts, wanted_.reach, width);
    if (!needed || join(*needed, load.reach) != load.reach) return false;
    const auto was_read = [&](const auto& cell) {
      return !admits(*needed, cell.first, width) || std::ranges::binary_search(load.contents, cell);
    };
    return std::ranges::includes(wanted_.contents, load.contents) &&
           (!load.is_listed || std::ranges::all_of(wanted_.contents, was_read));
  }

  const EarlierLoads& loads_;
  Graph& graph_;
  const Load& wanted_;
  const CellAt& cell_at_;
  std::vector<std::pair<isa::Signature, uint64_t>> steps_;  ///< From a key to its index.
};

Value EarlierLoads::find(Graph& graph, Load load, const CellAt& cell_at,
                         const std::function<Value()>& load_anew) {
  if (!is_secret(load.index)) return load_anew();
  Search search(*this, graph, load, cell_at);
  const Value known = search.recall(load.index).value_or(0);
  const Value result = is_secret(known) ? known : load_anew();
  auto& entry = results_[{load.index, load.scheme}];
  entry = {std::move(load), result};
  return result;
}

}  // namespace lutra::vm
