#include "vm/optimise/diagrams.h"

#include <algorithm>
#include <utility>

#include "vm/hash.h"

namespace lutra::vm {

Diagrams::Diagrams(Effort& effort) : effort_(effort), nodes_(1), memos_(2048) {}

void Diagrams::begin_trial(size_t nodes) {
  constexpr uint64_t kStepsANode = 4;  // Most steps find a node that exists.
  const uint64_t steps = std::min(kStepsANode * nodes, effort_.allowance());
  trial_ = {nodes_.size() + nodes, effort_.spent(), effort_.spent() + steps};
}

void Diagrams::end_trial() {
  effort_.withdraw(effort_.spent() - trial_->first_step);
  trial_.reset();
}

uint32_t Diagrams::add_selector(unsigned depth) {
  depths_.push_back(std::max(depth, 1U));
  return depths_.size() - 1;
}

void Diagrams::measure(Node& node) const {
  const unsigned below = std::max(depth(node.low), depth(node.high));
  node.depth = std::min<unsigned>(below + depths_[static_cast<uint32_t>(node.key)], UINT16_MAX);
  node.height = 1 + std::max(height(node.low), height(node.high));
}

/// A node is looked for among its newer child's parents, which unlike a table of all nodes are in the cache.
Edge Diagrams::make(uint64_t key, Edge low, Edge high) {
  constexpr size_t kMostListed = 6, kMostMemos = 1 << 15;  // More memos would not stay in the cache.
  if (low == high) return low;
  const Edge flip = low & 1;
  low ^= flip, high ^= flip;
  const auto matches = [&](uint32_t known) {
    return nodes_[known].key == key && nodes_[known].low == low && nodes_[known].high == high;
  };
  const uint32_t index = nodes_.size();
  Node node{key, low, high};
  uint32_t& first = nodes_[std::max(low, high) >> 1].parent;
  size_t listed = 0;
  for (uint32_t known = first; known != 0; known = nodes_[known].sibling, ++listed) {
    if (matches(known)) return known << 1 | flip;
  }
  if (listed < kMostListed) {
    node.sibling = std::exchange(first, index);
  } else if (const uint32_t known =
                 unlisted_.intern(hash_of(key, uint64_t{low} << 32 | high), index, matches);
             known != index) {
    return known << 1 | flip;
  }
  measure(node);
  nodes_.push_back(node);
  if (nodes_.size() > memos_.size() && memos_.size() < kMostMemos) memos_.assign(4 * memos_.size(), {});
  return index << 1 | flip;
}

Diagrams::Memo& Diagrams::memo(Edge x, Edge y, Edge z) {
  return memos_[hash_of(uint64_t{x} << 32 | y, z) & (memos_.size() - 1)];
}

Edge Diagrams::choose(Edge condition, Edge yes, Edge no) {
  if (condition & 1) condition ^= 1, std::swap(yes, no);
  if (condition == kFalse) return no;
  if ((yes | 1) == (condition | 1)) yes = yes == condition ? kTrue : kFalse;
  if ((no | 1) == (condition | 1)) no = no == condition ? kFalse : kTrue;
  if (yes == no) return yes;
  if (is_constant(yes) && is_constant(no)) return condition ^ no;
  const Edge flip = no & 1;
  yes ^= flip, no ^= flip;
  if (const Memo& known = memo(condition, yes, no); known.x == condition && known.y == yes && known.z == no) {
    return known.result ^ flip;
  }
  if (failed()) return kFalse;
  effort_.spend();

  const uint64_t top = std::max({level(condition), level(yes), level(no)});
  const auto at_zero = [&](Edge edge) { return level(edge) == top ? low(edge) : edge; };
  const auto at_one = [&](Edge edge) { return level(edge) == top ? high(edge) : edge; };
  const Edge zero = choose(at_zero(condition), at_zero(yes), at_zero(no));
  const Edge one = choose(at_one(condition), at_one(yes), at_one(no));
  if (failed()) return kFalse;
  const Edge result = make(top, zero, one);
  memo(condition, yes, no) = {condition, yes, no, result};
  return result ^ flip;
}

Edge Diagrams::shift(Edge edge, int by) {
  if (by == 0 || is_constant(edge)) return edge;
  const Edge flip = edge & 1;
  const Edge tag = edge | 1;  // `choose` never remembers an inverted condition.
  if (const Memo& known = memo(tag, by, 0); known.x == tag && known.y == static_cast<Edge>(by)) {
    return known.result ^ flip;
  }
  if (failed()) return kFalse;
  effort_.spend();

  const Node node = at(edge);
  const Edge zero = shift(node.low, by);
  const Edge one = shift(node.high, by);
  if (failed()) return kFalse;
  const bool moves = node.key < key_of(0, kCondition);
  const Edge result = make(moves ? node.key + (static_cast<uint64_t>(by) << 32) : node.key, zero, one);
  memo(tag, by, 0) = {tag, static_cast<Edge>(by), 0, result};
  return result ^ flip;
}

void Diagrams::collect(Edge edge, bool skip_claimed, std::vector<Edge>& found) {
  Node& node = nodes_[edge >> 1];
  if (is_constant(edge) || node.visit == visit_ || (skip_claimed && node.claimed)) return;
  node.visit = visit_;
  effort_.spend();
  collect(node.low, skip_claimed, found);
  collect(node.high, skip_claimed, found);
  found.push_back(edge & ~1U);
}

std::vector<Edge> Diagrams::nodes_of(Edge edge) {
  std::vector<Edge> found;
  ++visit_;
  collect(edge, false, found);
  return found;
}

void Diagrams::remeasure(const std::vector<Edge>& nodes) {
  for (const Edge edge : nodes) measure(nodes_[edge >> 1]);
}

size_t Diagrams::count_unclaimed(const std::vector<Edge>& roots) {
  std::vector<Edge> found;
  ++visit_;
  for (const Edge root : roots) collect(root, true, found);
  return found.size();
}

size_t Diagrams::claim(Edge edge) {
  std::vector<Edge> found;
  ++visit_;
  collect(edge, true, found);
  for (const Edge node : found) nodes_[node >> 1].claimed = 1;
  return found.size();
}

}  // namespace lutra::vm
