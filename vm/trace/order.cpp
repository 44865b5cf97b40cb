#include "vm/trace/order.h"

#include <algorithm>
#include <utility>

namespace lutra::vm {
namespace {

struct Loop {
  uint32_t head = 0;
  uint32_t end = 0;  ///< Its last instruction.
};

/// Innermost first among those that end together.
std::vector<Loop> find_loops(const std::vector<isa::Instruction>& code) {
  using isa::Op;
  constexpr uint32_t kNoLoop = UINT32_MAX;
  std::vector<uint32_t> ends(code.size() + 1, kNoLoop);
  std::vector<bool> entered(code.size() + 1);  // In some way other than by a backward branch.
  entered[0] = true;
  for (uint32_t at = 0; at < code.size(); ++at) {
    const Op op = code[at].op;
    const bool branches = op == Op::Jmp || is_conditional_branch(op);
    if (branches && code[at].target <= at) {
      ends[code[at].target] = at;
    } else if (branches || op == Op::Call) {
      entered[code[at].target] = true;
    }
    if (op != Op::Jmp && op != Op::Ret && op != Op::Halt) entered[at + 1] = true;
  }

  // A block placed after a loop that jumps back into it is part of the loop's turn. A block placed before
  // it only looks like the head of an outer loop, and is told apart by having no other way in.
  std::vector<Loop> loops;
  std::vector<Loop> later;  // Disjoint stretches that loops with later heads cover, nearest last.
  for (uint32_t head = code.size(); head-- > 0;) {
    if (ends[head] == kNoLoop) continue;
    Loop whole{head, ends[head]};
    for (; !later.empty() && later.back().head <= whole.end; later.pop_back()) {
      whole.end = std::max(whole.end, later.back().end);
    }
    later.push_back(whole);
    loops.push_back(entered[head] ? whole : Loop{head, ends[head]});
  }
  std::ranges::stable_sort(loops, {}, &Loop::end);
  return loops;
}

}  // namespace

Turn::Turn(std::span<const isa::Instruction> code, uint32_t head, uint32_t last)
    : head_(head), comes_back_(last - head + 1) {
  comes_back_[0] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    for (uint32_t at = last; at > head; --at) {
      const isa::Op op = code[at].op;
      if (has(at) || !((falls_through(op) && has(at + 1)) || (isa::is_branch(op) && has(code[at].target))))
        continue;
      comes_back_[at - head] = changed = true;
    }
  }
}

Order::Order(const isa::Object& object)
    : ranks_(object.code.size() + 1), waiting_(object.code.size()), ends_(object.code.size()) {
  const std::vector<Loop> loops = find_loops(object.code);
  auto loop = loops.begin();
  uint32_t next = 0;
  for (uint32_t at = 0; at < ranks_.size(); ++at) {
    ranks_[at] = next++;
    for (; loop != loops.end() && loop->end == at; ++loop) waiting_[loop->head] = next++;
  }
  std::vector<Loop> open;
  auto closing = loops.rbegin();
  for (uint32_t at = ends_.size(); at-- > 0;) {
    for (; closing != loops.rend() && closing->end == at; ++closing) open.push_back(*closing);
    while (!open.empty() && open.back().head > at) open.pop_back();
    if (!open.empty()) ends_[at] = open.back().end;
  }
}

uint32_t Order::last_of(uint32_t head) const {
  return std::ranges::upper_bound(ranks_, waiting_[head]) - ranks_.begin() - 1;
}

}  // namespace lutra::vm
