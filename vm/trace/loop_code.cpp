#include "vm/trace/loop_code.h"

#include "isa/instructions.h"

namespace lutra::vm {

bool works_on(const isa::Instruction& instruction, const Registers& registers) {
  const bool stores = instruction.op == isa::Op::St || instruction.op == isa::Op::Store;
  for (size_t place = 0; place < instruction.sources.size(); ++place) {
    const bool is_stored = stores && place == (instruction.op == isa::Op::St ? 1 : 0);
    if (!is_stored && has(registers, instruction.sources[place])) return true;
  }
  return false;
}

std::vector<LoopCode> LoopCode::all_in(const isa::Object& object, const Order& order) {
  constexpr uint32_t kLongestLoop = 512;
  std::vector<LoopCode> loops;
  for (uint32_t head = 0; head < object.code.size(); ++head) {
    if (order.is_head(head) && order.last_of(head) - head < kLongestLoop)
      loops.emplace_back(object.code, head, order.last_of(head));
  }
  return loops;
}

LoopCode::LoopCode(std::span<const isa::Instruction> code, uint32_t head, uint32_t last)
    : code_(code), head_(head), last_(last), turn_(code, head, last) {
  for (uint32_t at = head; at <= last; ++at) {
    if (has(at)) turn_list_.push_back(at);
  }
}

std::optional<LoopCode::Step> LoopCode::step_at(uint32_t at) const {
  using isa::Op;
  const auto addition = [&](uint32_t where) -> std::optional<Step> {
    const Op op = code_[where].op;
    const auto& [from, by, unused] = code_[where].sources;
    if ((op != Op::Add && op != Op::Sub && op != Op::Advance) || !from.is_register() || by.is_register())
      return std::nullopt;
    return Step{from, isa::as_signed(op == Op::Sub ? -by.value : by.value, from.width)};
  };
  const isa::Operand& copied = code_[at].sources[0];
  if (code_[at].op != Op::Mov || !copied.is_register()) return addition(at);
  while (at > head_ && code_[at].destination != copied) --at;
  const std::optional<Step> earlier = code_[at].destination == copied ? addition(at) : std::nullopt;
  return earlier && earlier->from != copied ? earlier : Step{copied};
}

int64_t LoopCode::own_step_at(uint32_t at) const {
  const std::optional<Step> step = step_at(at);
  return step && step->from == code_[at].destination ? step->by : 0;
}

bool LoopCode::is_only_write(uint32_t write) const {
  return std::ranges::none_of(
      turn(), [&](uint32_t at) { return at != write && code_[at].destination == code_[write].destination; });
}

bool LoopCode::is_once_a_turn(uint32_t instruction) const {
  return std::ranges::none_of(turn(), [&](uint32_t at) {
    if (!isa::is_branch(code_[at].op)) return false;
    const uint32_t target = code_[at].target;
    const bool skips = at < instruction && (target == head_ || (target > instruction && has(target)));
    return skips || (at > instruction && target > head_ && target <= instruction);
  });
}

bool LoopCode::is_exit(uint32_t at) const {
  return isa::is_conditional_branch(code_[at].op) && has(code_[at].target) != has(at + 1);
}

}  // namespace lutra::vm
