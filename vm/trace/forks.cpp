#include "vm/trace/forks.h"

namespace lutra::vm {

uint32_t Forks::make_tip(uint32_t parent) {
  if (free_.empty()) {
    forks_.push_back({parent});
    return forks_.size() - 1;
  }
  const uint32_t tip = free_.back();
  free_.pop_back();
  forks_[tip] = {parent};
  return tip;
}

std::array<Forks::Tip, 2> Forks::split(Tip tip, Value condition) {
  const std::array<Tip, 2> children = {make_tip(tip), make_tip(tip)};
  forks_[tip].children = children;
  forks_[tip].condition = condition;
  return children;
}

/// From `fork` up to the root.
std::vector<uint32_t> Forks::lineage(uint32_t fork) const {
  std::vector<uint32_t> line;
  for (; fork != kNoFork; fork = forks_[fork].parent) line.push_back(fork);
  return line;
}

/// The tip's sibling takes their parent's place.
void Forks::remove(Tip tip) {
  const uint32_t parent = forks_[tip].parent;
  const uint32_t sibling = forks_[parent].children[!side_of(tip)];
  forks_[sibling].parent = forks_[parent].parent;
  if (forks_[parent].parent != kNoFork) forks_[forks_[parent].parent].children[side_of(parent)] = sibling;
  forks_[parent].condition = 0;
  free_.insert(free_.end(), {tip, parent});
}

Forks::Meeting Forks::join(Tip first, Tip second, Graph& graph) {
  if (forks_[first].parent == forks_[second].parent) {
    const Meeting meeting{first, forks_[forks_[first].parent].condition, side_of(first)};
    remove(second);
    return meeting;
  }
  std::vector<uint32_t> kept = lineage(first);
  std::vector<uint32_t> gone = lineage(second);
  uint32_t common = kNoFork;
  for (; kept.back() == gone.back(); kept.pop_back(), gone.pop_back()) common = kept.back();
  Meeting meeting{first, forks_[common].condition, side_of(kept.back())};
  if (kept.size() > gone.size()) kept.swap(gone);
  meeting.tip = kept.front();

  const auto invert = [&](Value bit) { return graph.apply(isa::Op::Xor, 8, bit, 1); };
  const auto towards = [&](uint32_t fork) {
    const Value condition = forks_[forks_[fork].parent].condition;
    return side_of(fork) ? condition : invert(condition);
  };
  const auto steer = [&](uint32_t fork, Value also) {
    const Value wider = graph.apply(isa::Op::Or, 8, towards(fork), also);
    forks_[forks_[fork].parent].condition = side_of(fork) ? wider : invert(wider);
  };
  // The cases that led to the tip that goes are steered to the one that stays.
  Value reached = towards(gone.front());
  for (size_t i = 1; i + 1 < gone.size(); ++i)
    reached = graph.apply(isa::Op::And, 8, reached, towards(gone[i]));
  for (size_t i = 0; i + 1 < kept.size(); ++i) steer(kept[i], towards(gone.back()));
  steer(kept.back(), reached);
  remove(gone.front());
  return meeting;
}

void Forks::visit_conditions(const std::function<void(Value&)>& visit) {
  for (Fork& fork : forks_) {
    if (is_secret(fork.condition)) visit(fork.condition);
  }
}

}  // namespace lutra::vm
