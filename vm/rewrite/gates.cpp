#include "vm/rewrite/gates.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "vm/rewrite/supposition.h"

namespace lutra::vm {
namespace {

/// So that a truth table is one word.
constexpr size_t kMostTableLeaves = 6, kMostGates = 8;
constexpr std::array<uint64_t, kMostTableLeaves> kWhereSet = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                                              0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                              0xffff0000ffff0000, 0xffffffff00000000};

/// A conjunction as some gates on some leaves, which are opened in turn.
class Gates {
 public:
  Gates(Graph& graph, Condition x, Condition y) : graph_(graph) { top_ = {add_leaf(x), add_leaf(y)}; }

  std::optional<Condition> collapse() {
    do {
      if (!std::exchange(has_met_, false)) continue;
      if (const std::optional<Condition> found = as_one_gate()) return found;
    } while (open_newest_leaf());
    return std::nullopt;
  }

 private:
  using Parts = std::array<Condition, 2>;
  /// `output` is the conjunction of the parts.
  struct Gate {
    Condition output;
    Parts parts;
  };

  /// In terms of a leaf that is there already, if it is that or the opposite comparison.
  Condition add_leaf(Condition condition) {
    const std::optional<Comparison> opposite = comparison_in(graph_, {condition.value, true});
    for (const Value leaf : leaves_) {
      if (leaf != condition.value && (!opposite || comparison_in(graph_, {leaf}) != opposite)) continue;
      has_met_ = true;
      return {leaf, condition.inverted != (leaf != condition.value)};
    }
    leaves_.push_back(condition.value);
    return condition;
  }

  /// The newest comes first, so that no gate is opened before all its users have been.
  bool open_newest_leaf() {
    std::ranges::sort(leaves_, std::greater());
    for (auto leaf = leaves_.begin(); leaf != leaves_.end() && gates_.size() < kMostGates; ++leaf) {
      const Condition output = {*leaf, graph_[*leaf].is(isa::Op::Or)};
      const std::optional<Parts> parts = conjuncts_of(graph_, output);
      if (!parts || !is_secret((*parts)[0].value) || !is_secret((*parts)[1].value)) continue;
      leaves_.erase(leaf);
      gates_.push_back({output, {add_leaf((*parts)[0]), add_leaf((*parts)[1])}});
      return leaves_.size() <= kMostTableLeaves;
    }
    return false;
  }

  uint64_t truth_table() const {
    std::array<uint64_t, kMostGates> outputs = {};
    const auto table_of = [&](Condition condition) {
      const auto gate =
          std::ranges::find(gates_, condition.value, [](const Gate& each) { return each.output.value; });
      const uint64_t table = gate != gates_.end()
                                 ? outputs[gate - gates_.begin()]
                                 : kWhereSet[std::ranges::find(leaves_, condition.value) - leaves_.begin()];
      return condition.inverted ? ~table : table;
    };
    for (size_t gate = gates_.size(); gate-- > 0;) {
      const uint64_t both = table_of(gates_[gate].parts[0]) & table_of(gates_[gate].parts[1]);
      outputs[gate] = gates_[gate].output.inverted ? ~both : both;
    }
    return table_of(top_[0]) & table_of(top_[1]);
  }

  std::optional<Condition> as_one_gate() const {
    const uint64_t table = truth_table();
    const bool is_inverted = std::popcount(table) > 32;
    const uint64_t wanted = is_inverted ? ~table : table;
    // The leaves that must be set, or clear.
    std::vector<Condition> needed;
    uint64_t all_needed = UINT64_MAX;
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      for (const bool inverted : {false, true}) {
        const uint64_t holds = inverted ? ~kWhereSet[leaf] : kWhereSet[leaf];
        if ((wanted & ~holds) == 0) needed.push_back({leaves_[leaf], inverted}), all_needed &= holds;
      }
    }
    if (wanted == 0 || all_needed != wanted || needed.size() > 2) return std::nullopt;
    const Condition found = needed.size() == 1 ? needed[0] : both(graph_, needed[1], needed[0]);
    return is_inverted ? !found : found;
  }

  Graph& graph_;
  std::vector<Value> leaves_;
  std::vector<Gate> gates_;  ///< Newest first.
  Parts top_;
  bool has_met_ = false;  ///< A leaf has got a second user.
};

}  // namespace

std::optional<Condition> collapsed_conjunction(Graph& graph, Condition x, Condition y) {
  return is_secret(x.value) && is_secret(y.value) ? Gates(graph, x, y).collapse() : std::nullopt;
}

}  // namespace lutra::vm
