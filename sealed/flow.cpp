#include "sealed/flow.h"

#include <algorithm>
#include <set>

#include "isa/instructions.h"

namespace lutra::sealed {
namespace {

using isa::Op;

bool goes_on(Op op) { return op != Op::Jmp && op != Op::Ret && op != Op::Halt && op != Op::Refuse; }

}  // namespace

Flow::Flow(const isa::Object& object)
    : object_(object),
      is_reached_(object.code.size()),
      callers_(object.code.size()),
      last_uses_(object.register_count()) {
  depth_ = depth_from(0, std::nullopt, 0);
  find_last_uses();
}

unsigned Flow::depth_from(uint32_t entry, std::optional<uint32_t> caller, unsigned nesting) {
  // A longer chain has too many calls to seal, and following it would need a stack as long.
  if (nesting > kMaxDepth) return kMaxDepth;
  if (const auto [known, is_new] = depths_.try_emplace(entry, kMaxDepth); !is_new) return known->second;
  const std::vector<isa::Instruction>& code = object_.code;
  unsigned depth = 0;
  std::vector<bool> seen(code.size());
  for (std::vector<uint32_t> open = {entry}; !open.empty();) {
    const uint32_t position = open.back();
    open.pop_back();
    if (position >= code.size() || seen[position]) continue;
    seen[position] = true;
    if (!is_reached_[position]) callers_[position] = caller;
    is_reached_[position] = true;
    const Op op = code[position].op;
    if (op == Op::Call)
      depth =
          std::max(depth, std::min(kMaxDepth, 1 + depth_from(code[position].target, position, nesting + 1)));
    if (isa::is_branch(op)) open.push_back(code[position].target);
    if (goes_on(op)) open.push_back(position + 1);
  }
  return depths_[entry] = depth;
}

std::vector<uint32_t> Flow::calls_to(uint32_t position) const {
  std::vector<uint32_t> calls;
  for (auto call = callers_[position]; call; call = callers_[*call]) calls.insert(calls.begin(), *call);
  return calls;
}

std::optional<uint32_t> Flow::routine_of(uint32_t position) const {
  return callers_[position] ? std::optional(object_.code[*callers_[position]].target) : std::nullopt;
}

/// It follows the address from register to register, along each way.
bool Flow::may_pile_up(uint32_t position) const {
  const std::vector<isa::Instruction>& code = object_.code;
  // At each instruction, the registers that hold it on every way that has come there.
  std::map<uint32_t, std::set<uint32_t>> holders;
  std::vector<uint32_t> open;
  const auto arrive = [&](uint32_t at, const std::set<uint32_t>& held) {
    if (at >= code.size()) return;
    const auto [known, is_new] = holders.try_emplace(at, held);
    if (is_new || std::erase_if(known->second, [&](uint32_t reg) { return !held.contains(reg); }) > 0)
      open.push_back(at);
  };
  arrive(position + 1, {code[position].destination.register_index()});
  while (!open.empty() && !holders.contains(position)) {
    const uint32_t at = open.back();
    open.pop_back();
    const isa::Instruction& step = code[at];
    std::set<uint32_t> held = holders[at];
    const bool reads_it = step.sources[0].is_register() && held.contains(step.sources[0].register_index());
    if (step.op == Op::Dealloca && reads_it) continue;
    if (step.destination.is_register()) held.erase(step.destination.register_index());
    if (step.op == Op::Mov && reads_it) held.insert(step.destination.register_index());
    if (step.op == Op::Call) std::erase_if(held, [&](uint32_t reg) { return may_write(step.target, reg); });
    if (isa::is_branch(step.op)) arrive(step.target, held);
    if (goes_on(step.op)) arrive(at + 1, held);
  }
  return holders.contains(position);
}

bool Flow::may_write(uint32_t entry, uint32_t register_index) const {
  std::vector<bool> seen(object_.code.size());
  for (std::vector<uint32_t> open = {entry}; !open.empty();) {
    const uint32_t position = open.back();
    open.pop_back();
    if (position >= seen.size() || seen[position]) continue;
    seen[position] = true;
    const isa::Instruction& step = object_.code[position];
    if (step.destination.is_register() && step.destination.register_index() == register_index) return true;
    if (isa::is_branch(step.op) || step.op == Op::Call) open.push_back(step.target);
    if (goes_on(step.op)) open.push_back(position + 1);
  }
  return false;
}

void Flow::find_last_uses() {
  const std::vector<isa::Instruction>& code = object_.code;
  std::vector<bool> starts_stretch(code.size() + 1);
  for (uint32_t position = 0; position < code.size(); ++position) {
    if (isa::form_of(code[position].op).has(isa::Slot::Role::Label))
      starts_stretch[code[position].target] = true;
    if (code[position].op == Op::Call) starts_stretch[position + 1] = true;
  }
  std::vector<std::optional<uint32_t>> first_stretches(last_uses_.size());
  for (uint32_t position = 0, stretch = 0; position < code.size(); ++position) {
    stretch += starts_stretch[position];
    const auto mention = [&](const isa::Operand& operand, bool is_written) {
      if (!operand.is_register() || operand.value < isa::kFirstNamedRegister) return;
      std::optional<uint32_t>& first = first_stretches[operand.value];
      const bool stays_local = first ? first == stretch && last_uses_[operand.value] : is_written;
      last_uses_[operand.value] = stays_local ? std::optional(position) : std::nullopt;
      first = stretch;
    };
    for (const isa::Operand& source : code[position].sources) mention(source, false);
    mention(code[position].destination, true);
  }
}

}  // namespace lutra::sealed
