#include "vm/trace/forks.h"

#include <utility>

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

std::array<Forks::Tip, 2> Forks::split(Tip tip, Datum condition) {
  const std::array<Tip, 2> children = {make_tip(tip), make_tip(tip)};
  forks_[tip].children = children;
  forks_[tip].condition = std::move(condition);
  forks_[tip].is_exit = false;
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

Forks::Meeting Forks::join(Tip first, Tip second, const Calculator& calculator) {
  if (forks_[first].parent == forks_[second].parent) {
    const Fork& fork = forks_[forks_[first].parent];
    const Meeting meeting{first, fork.condition, side_of(first), false, fork.is_exit};
    remove(second);
    return meeting;
  }
  std::vector<uint32_t> kept = lineage(first);
  std::vector<uint32_t> gone = lineage(second);
  uint32_t common = kNoFork;
  for (; kept.back() == gone.back(); kept.pop_back(), gone.pop_back()) common = kept.back();
  Meeting meeting{first, forks_[common].condition, side_of(kept.back())};
  meeting.may_go_on = kept.size() == 1;
  meeting.goes_on = meeting.may_go_on && forks_[common].is_exit;
  if (kept.size() > gone.size()) kept.swap(gone);
  meeting.tip = kept.front();

  const auto invert = [&](const Datum& bit) { return calculator.apply(isa::Op::Xor, 8, bit, 1); };
  const auto towards = [&](uint32_t fork) {
    const Datum& condition = forks_[forks_[fork].parent].condition;
    return side_of(fork) ? condition : invert(condition);
  };
  const auto steer = [&](uint32_t fork, const Datum& also) {
    const Datum wider = calculator.apply(isa::Op::Or, 8, towards(fork), also);
    forks_[forks_[fork].parent].condition = side_of(fork) ? wider : invert(wider);
    forks_[forks_[fork].parent].is_exit = meeting.may_go_on;
  };
  // The cases that led to the tip that goes are steered to the one that stays.
  Datum reached = towards(gone.front());
  for (size_t i = 1; i + 1 < gone.size(); ++i)
    reached = calculator.apply(isa::Op::And, 8, reached, towards(gone[i]));
  for (size_t i = 0; i + 1 < kept.size(); ++i) steer(kept[i], towards(gone.back()));
  steer(kept.back(), reached);
  remove(gone.front());
  return meeting;
}

void Forks::visit_conditions(const std::function<void(Datum&)>& visit) {
  for (Fork& fork : forks_) {
    if (fork.condition.is_secret()) visit(fork.condition);
  }
}

}  // namespace lutra::vm
