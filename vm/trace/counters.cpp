#include "vm/trace/counters.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

/// They keep the search linear in the code.
constexpr uint32_t kLongestCountedLoop = 512, kMostCountersALoop = 4;

using Registers = std::vector<isa::Operand>;

bool has(const Registers& registers, const isa::Operand& reg) {
  return std::ranges::find(registers, reg) != registers.end();
}

class CountedLoop {
 public:
  CountedLoop(const isa::Object& object, uint32_t head, uint32_t last)
      : code_(object.code), head_(head), last_(last), turn_(code_, head, last) {}

  void add_counters(std::vector<Counter>& all) const {
    std::vector<Counter> stepped;
    for (uint32_t at = head_; at <= last_ && stepped.size() < kMostCountersALoop; ++at) {
      if (const int64_t step = step_at(at);
          step != 0 && turn_.has(at) && is_only_write(at) && is_once_a_turn(at))
        stepped.push_back({code_[at].destination, step, head_, head_});
    }
    for (Counter counter : stepped) {
      for (const Counter& other : stepped) {
        if (other.reg != counter.reg) counter.companions.push_back(other.reg);
      }
      const auto bits = static_cast<uint64_t>(counter.step);
      if (std::has_single_bit(counter.step < 0 ? -bits : bits) && follow(counter))
        all.push_back(std::move(counter));
    }
  }

 private:
  /// What the instruction adds to its destination, directly or by way of a copy; or 0.
  int64_t step_at(uint32_t at) const {
    using isa::Op;
    const isa::Operand& reg = code_[at].destination;
    if (const isa::Operand& copied = code_[at].sources[0]; code_[at].op == Op::Mov && copied.is_register()) {
      while (at > head_ && code_[at].destination != copied) --at;
    }
    const Op op = code_[at].op;
    const auto& [from, by, unused] = code_[at].sources;
    if ((op != Op::Add && op != Op::Sub && op != Op::Advance) || from != reg || by.is_register()) return 0;
    return isa::as_signed(op == Op::Sub ? -by.value : by.value, reg.width);
  }

  bool is_only_write(uint32_t write) const {
    for (uint32_t at = head_; at <= last_; ++at) {
      if (at != write && turn_.has(at) && code_[at].destination == code_[write].destination) return false;
    }
    return true;
  }

  bool is_once_a_turn(uint32_t instruction) const {
    for (uint32_t at = head_; at <= last_; ++at) {
      if (!turn_.has(at) || !isa::is_branch(code_[at].op)) continue;
      const uint32_t target = code_[at].target;
      const bool skips = at < instruction && (target == head_ || (target > instruction && turn_.has(target)));
      if (skips || (at > instruction && target > head_ && target <= instruction)) return false;
    }
    return true;
  }

  /// Goes through a turn with what is made from the counter, and says whether any of that names a place.
  bool follow(Counter& counter) const {
    Registers made = {counter.reg};
    Registers early;  // Made before the gate, and so not aligned there.
    bool is_opening = true, names_place = false;
    for (uint32_t at = head_; at <= last_; ++at) {
      if (!turn_.has(at)) continue;
      const isa::Instruction& instruction = code_[at];
      const isa::Op op = instruction.op;
      const bool stores = op == isa::Op::St || op == isa::Op::Store;
      const bool accesses = stores || op == isa::Op::Ld || op == isa::Op::Load;
      bool uses = false;
      for (size_t place = 0; const isa::Operand& source : instruction.sources) {
        const bool is_stored = stores && place++ == (op == isa::Op::St);
        uses |= !is_stored && has(made, source);
        if (has(early, source)) counter.gate = head_;
        if (source.is_register() && !has(made, source) && !has(counter.givens, source))
          counter.givens.push_back(source);
      }
      names_place |= accesses && uses;
      counter.stores_elsewhere |= op == isa::Op::Call || (stores && !uses);
      if (is_opening && uses && isa::is_conditional_branch(op) && instruction.target > at &&
          turn_.has(instruction.target) != turn_.has(at + 1))
        counter.gate = turn_.has(at + 1) ? at + 1 : instruction.target,
        early.assign(made.begin() + 1, made.end());
      is_opening &= !(accesses && uses) && !stores && !isa::is_branch(op) && op != isa::Op::Call;
      if (instruction.destination == counter.reg) continue;
      std::erase(made, instruction.destination), std::erase(early, instruction.destination);
      if (uses && !accesses && instruction.destination.is_register()) made.push_back(instruction.destination);
    }
    return names_place;
  }

  std::span<const isa::Instruction> code_;
  uint32_t head_, last_;
  Turn turn_;
};

}  // namespace

Counters::Counters(const isa::Object& object, const Order& order) {
  for (uint32_t head = 0; head < object.code.size(); ++head) {
    if (order.is_head(head) && order.last_of(head) - head < kLongestCountedLoop)
      CountedLoop(object, head, order.last_of(head)).add_counters(all_);
  }
  if (all_.empty()) return;
  std::ranges::stable_sort(all_, {}, &Counter::gate);
  firsts_.resize(all_.back().gate + 2);
  for (const Counter& counter : all_) ++firsts_[counter.gate + 1];
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

}  // namespace lutra::vm
