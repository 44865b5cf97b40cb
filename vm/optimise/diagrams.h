#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "vm/flat_map.h"
#include "vm/rewrite/effort.h"

namespace lutra::vm {

/// A Boolean function of selectors: twice the number of a diagram's root node, plus one if it is inverted.
using Edge = uint32_t;
inline constexpr Edge kFalse = 0, kTrue = 1;
constexpr Edge inverse(Edge edge) { return edge ^ 1; }
constexpr bool is_constant(Edge edge) { return edge <= kTrue; }

/// Reduced, shared decision diagrams. Evaluating one takes a CMux a node.
///
/// A variable is a selector at a position, the highest nearest the root. Data sits at its bit's significance,
/// which keeps ripple circuits narrow, and conditions sit above all data. One selector may stand at several
/// positions: that loses canonicity, never correctness, and lets a shifted word line up with any other.
class Diagrams {
 public:
  static constexpr int kCondition = 1 << 24;

  explicit Diagrams(Effort& effort);

  /// Returns the new selector's number. `depth` is how many CMuxes in a row it stands for.
  uint32_t add_selector(unsigned depth);
  unsigned selector_depth(uint32_t selector) const { return depths_[selector]; }
  /// Depths that are already known stay too high until `remeasure`.
  void lower_selector_depth(uint32_t selector) { depths_[selector] = 1; }

  Edge literal(uint32_t selector, int position) { return make(key_of(selector, position), kFalse, kTrue); }
  Edge choose(Edge condition, Edge yes, Edge no);
  Edge both(Edge x, Edge y) { return choose(x, y, kFalse); }
  Edge either(Edge x, Edge y) { return choose(x, kTrue, y); }
  Edge differ(Edge x, Edge y) { return choose(x, inverse(y), y); }
  /// The same function with its data `by` positions higher.
  Edge shift(Edge edge, int by);

  uint32_t selector(Edge edge) const { return static_cast<uint32_t>(at(edge).key); }
  Edge low(Edge edge) const { return at(edge).low ^ (edge & 1); }
  Edge high(Edge edge) const { return at(edge).high ^ (edge & 1); }
  bool is_composite(Edge edge) const { return at(edge).height > 1; }
  /// Every node that is made from now on has this edge or a higher one.
  Edge next_edge() const { return 2 * nodes_.size(); }
  /// Orders nodes from the leaves up.
  uint64_t level(Edge edge) const { return at(edge).key; }
  /// The longest path, in nodes and in CMuxes.
  unsigned height(Edge edge) const { return at(edge).height; }
  unsigned depth(Edge edge) const { return at(edge).depth; }

  /// The nodes below and at `edge`, not inverted, children first.
  std::vector<Edge> nodes_of(Edge edge);
  void remeasure(const std::vector<Edge>& nodes);
  /// How many of its nodes have not been claimed. `claim` marks them as going to be evaluated.
  size_t count_unclaimed(const std::vector<Edge>& roots);
  size_t claim(Edge edge);

  /// Until `end_trial`, gives up once it has made `nodes` more, or taken more steps than those warrant or
  /// than the allowance has; results are then meaningless. `choose` and `shift` can take exponential time, so
  /// outside a trial they are given only single selectors and what is known to stay narrow.
  void begin_trial(size_t nodes);
  bool in_trial() const { return trial_.has_value(); }
  bool failed() const {
    return trial_ && (nodes_.size() >= trial_->most_nodes || effort_.spent() >= trial_->last_step);
  }
  void end_trial();

 private:
  struct Node {
    uint64_t key = 0;
    Edge low = kFalse, high = kFalse;  ///< `low` is never inverted.
    /// A list of the first few nodes whose newer child it is, and the next in the list that it is in itself.
    uint32_t parent = 0, sibling = 0;
    uint32_t visit = 0;
    uint16_t depth = 0;
    uint16_t height : 15 = 0;
    uint16_t claimed : 1 = 0;
  };
  struct Memo {
    Edge x = 0, y = 0, z = 0, result = 0;
  };
  struct Trial {
    size_t most_nodes;
    uint64_t first_step, last_step;
  };

  static uint64_t key_of(uint32_t selector, int position) {
    return uint64_t(position + kCondition) << 32 | selector;
  }
  const Node& at(Edge edge) const { return nodes_[edge >> 1]; }
  Edge make(uint64_t key, Edge low, Edge high);
  void measure(Node& node) const;
  Memo& memo(Edge x, Edge y, Edge z);
  void collect(Edge edge, bool skip_claimed, std::vector<Edge>& found);

  Effort& effort_;
  std::vector<Node> nodes_;
  FlatMap<uint32_t> unlisted_;  ///< The nodes that found their list full.
  std::vector<Memo> memos_;
  std::vector<uint16_t> depths_;
  uint32_t visit_ = 0;
  std::optional<Trial> trial_;
};

}  // namespace lutra::vm
