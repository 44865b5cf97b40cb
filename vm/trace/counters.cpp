#include "vm/trace/counters.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

/// Goes through a turn with what is made from the counter, and says whether any of that names a place.
bool follow_counter(const LoopCode& loop, Counter& counter) {
  Registers made = {counter.reg};
  Registers early;  // Made before the gate, and so not aligned there.
  bool is_opening = true, names_place = false;
  for (const uint32_t at : loop.turn()) {
    const isa::Instruction& instruction = loop[at];
    const isa::Op op = instruction.op;
    const bool stores = op == isa::Op::St || op == isa::Op::Store;
    const bool accesses = stores || op == isa::Op::Ld || op == isa::Op::Load;
    const bool uses = works_on(instruction, made);
    for (const isa::Operand& source : instruction.sources) {
      if (has(early, source)) counter.gate = loop.head();
      if (source.is_register() && !has(made, source) && !has(counter.givens, source))
        counter.givens.push_back(source);
    }
    names_place |= accesses && uses;
    counter.stores_elsewhere |= op == isa::Op::Call || (stores && !uses);
    if (is_opening && uses && loop.is_exit(at) && instruction.target > at)
      counter.gate = loop.has(at + 1) ? at + 1 : instruction.target,
      early.assign(made.begin() + 1, made.end());
    is_opening &= !(accesses && uses) && !stores && !isa::is_branch(op) && op != isa::Op::Call;
    if (instruction.destination == counter.reg) continue;
    std::erase(made, instruction.destination), std::erase(early, instruction.destination);
    if (uses && !accesses && instruction.destination.is_register()) made.push_back(instruction.destination);
  }
  return names_place;
}

void add_counters(const LoopCode& loop, std::vector<Counter>& all) {
  constexpr size_t kMostCountersALoop = 4;  // It keeps the search linear in the code.
  std::vector<Counter> stepped;
  for (const uint32_t at : loop.turn()) {
    const int64_t step = loop.own_step_at(at);
    if (step != 0 && stepped.size() < kMostCountersALoop && loop.is_only_write(at) && loop.is_once_a_turn(at))
      stepped.push_back({loop[at].destination, step, loop.head(), loop.head()});
  }
  for (Counter counter : stepped) {
    for (const Counter& other : stepped) {
      if (other.reg != counter.reg) counter.companions.push_back(other.reg);
    }
    const auto bits = static_cast<uint64_t>(counter.step);
    if (std::has_single_bit(counter.step < 0 ? -bits : bits) && follow_counter(loop, counter))
      all.push_back(std::move(counter));
  }
}

}  // namespace

Counters::Counters(std::span<const LoopCode> loops) {
  for (const LoopCode& loop : loops) add_counters(loop, all_);
  if (all_.empty()) return;
  std::ranges::stable_sort(all_, {}, &Counter::gate);
  firsts_.resize(all_.back().gate + 2);
  for (const Counter& counter : all_) ++firsts_[counter.gate + 1];
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

}  // namespace lutra::vm
