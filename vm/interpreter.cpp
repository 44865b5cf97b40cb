#include "vm/interpreter.h"

#include <algorithm>
#include <stdexcept>

#include "isa/address.h"
#include "isa/instructions.h"
#include "isa/libm.h"
#include "lutra/error.h"
#include "vm/refusal.h"

namespace lutra::vm {

using isa::Op;

Interpreter::Interpreter(const isa::Object& object, Memory inputs, std::optional<Bounds> bounds)
    : object_(&object),
      bounds_(bounds ? std::move(*bounds) : Bounds(object)),
      memory_(object, std::move(inputs)),
      registers_(object.register_count()) {}

void Interpreter::run(uint64_t max_steps) {
  while (!ended()) {
    if (steps_ >= max_steps)
      throw ProgramError(refusal_at(*object_, position_, {}, "the run passes " + step_limit(max_steps)));
    step();
  }
}

bool Interpreter::step() {
  using enum isa::Family;
  const isa::Instruction& instruction = object_->code[position_];
  const auto& sources = instruction.sources;
  const isa::Arguments arguments = {read(sources[0]), read(sources[1]), read(sources[2])};
  ++steps_;
  switch (isa::family_of(instruction.op)) {
    case Branch: {
      const isa::Signature test = {
          isa::comparison_of(instruction.op), 8, {sources[0].width, sources[1].width}};
      const bool taken = isa::evaluate(test, arguments) != 0;
      arrive(taken ? instruction.target : position_ + 1, taken && instruction.target <= position_);
      return taken;
    }
    case Control:
      control(instruction, arguments);
      return false;
    case Table:
      use_table(instruction, arguments);
      break;
    case Element:
      use_element(instruction, arguments);
      break;
    case Pointer:
      use_pointer(instruction, arguments);
      break;
    case Move:
    case Logic:
    case Shift:
    case Sum:
    case isa::Family::Count:
    case Product:
    case Quotient:
    case Extreme:
    case Comparison:
    case Selection:
    case Curve:
      write(instruction.destination, isa::evaluate(instruction.signature(), arguments));
  }
  if (!fault_) arrive(position_ + 1, false);
  return false;
}

void Interpreter::control(const isa::Instruction& instruction, const isa::Arguments& arguments) {
  const auto& sources = instruction.sources;
  switch (instruction.op) {
    case Op::Jmp:
      return arrive(instruction.target, instruction.target <= position_);
    case Op::Call:
      return call(instruction);
    case Op::Ret:
      return go_back();
    case Op::Halt:
      return arrive(object_->code.size(), false);
    case Op::Nop:
    case Op::Print:
      break;
    case Op::Assert:
      if (arguments[0] == 0) raise(Fault::Cause::Assert);
      break;
    case Op::Save:
      for (auto reg = static_cast<uint32_t>(sources[0].value); reg <= sources[1].value && !calls_.empty();
           ++reg)
        saved_.push_back({calls_.size(), reg, registers_[reg]});
      break;
    case Op::Libm:
      write(instruction.destination, isa::call_libm(isa::message_of(*object_, instruction), sources[0].width,
                                                    arguments[0], arguments[1]));
      break;
    case Op::Refuse:
      throw ProgramError(refusal_at(*object_, position_, calls_, isa::message_of(*object_, instruction)));
    default:
      throw std::logic_error("the instruction is not one of control");
  }
  if (!fault_) arrive(position_ + 1, false);
}

void Interpreter::use_table(const isa::Instruction& instruction, const isa::Arguments& arguments) {
  const uint64_t index = arguments[0] << instruction.sources[1].width | arguments[1];
  write(instruction.destination, object_->functions[instruction.target].values[index]);
}

void Interpreter::use_element(const isa::Instruction& instruction, const isa::Arguments& arguments) {
  isa::Elements& elements = memory_.variables()[instruction.target];
  if (instruction.op == Op::Ld) {
    const uint64_t* element = element_of(instruction);
    write(instruction.destination, element != nullptr ? *element : 0);
  } else if (instruction.op == Op::St) {
    if (uint64_t* element = element_of(instruction)) *element = arguments[1];
  } else if (instruction.op == Op::Dc) {
    for (unsigned bit = 0; uint64_t& element : elements) element = (arguments[0] >> bit++) & 1;
  } else {
    uint64_t value = 0;
    for (unsigned bit = 0; const uint64_t element : elements) value |= (element & 1) << bit++;
    write(instruction.destination, value);
  }
}

void Interpreter::use_pointer(const isa::Instruction& instruction, const isa::Arguments& arguments) {
  const isa::Operand& destination = instruction.destination;
  switch (instruction.op) {
    case Op::Advance:
      return write(destination, isa::advance(arguments[0], arguments[1]));
    case Op::Load:
    case Op::Peek: {
      const uint64_t address = isa::advance(arguments[0], arguments[1]);
      if (may_access(address, destination.width, false))
        write(destination, memory_.load(address, destination.width));
      return;
    }
    case Op::Store: {
      const uint64_t address = isa::advance(arguments[1], arguments[2]);
      const unsigned width = instruction.sources[0].width;
      if (may_access(address, width, true)) memory_.store(address, width, arguments[0]);
      return;
    }
    case Op::Alloca:
    case Op::Alloc: {
      const std::optional<uint64_t> address = memory_.allocate(arguments[0], instruction.op == Op::Alloca);
      if (!address) throw ProgramError(refusal_at(*object_, position_, calls_, too_much_data()));
      if (instruction.op == Op::Alloca) stack_.push_back({calls_.size(), *address});
      return write(destination, *address);
    }
    case Op::Dealloca:
      memory_.release(arguments[0], true);
      while (!stack_.empty() && !memory_.size_at(stack_.back().address, true)) stack_.pop_back();
      return;
    case Op::Allocsize:
      return write(destination, memory_.size_at(arguments[0], false).value_or(0));
    case Op::Free:
      if (arguments[0] == 0 || memory_.release(arguments[0], false)) return;
      raise(Fault::Cause::Address).misuse = ClearMemory::Misuse::NotAllocated;
      fault_->address = arguments[0];
      return;
    default:
      throw std::logic_error("the instruction takes no address");
  }
}

bool Interpreter::may_access(uint64_t address, unsigned width, bool writes) {
  const std::optional<ClearMemory::Misuse> misuse = memory_.check(address, width, writes);
  if (!misuse) return true;
  raise(Fault::Cause::Address).misuse = *misuse;
  fault_->address = address;
  return false;
}

std::optional<uint64_t> Interpreter::load(uint64_t address, unsigned width) const {
  if (memory_.check(address, width, false)) return std::nullopt;
  return memory_.load(address, width);
}

int64_t Interpreter::index_of(const isa::Instruction& access) const {
  return static_cast<int64_t>(
      std::min<__int128>(__int128{read(access.sources[0])} + access.offset, INT64_MAX));
}

uint64_t* Interpreter::element_of(const isa::Instruction& access) {
  isa::Elements& elements = memory_.variables()[access.target];
  const int64_t index = index_of(access);
  if (index >= 0 && index < std::ssize(elements)) return &elements[index];
  ++out_of_range_.try_emplace(position_, OutOfRange{index}).first->second.times;
  return nullptr;
}

void Interpreter::call(const isa::Instruction& instruction) {
  if (bounds_.forbids_call(instruction.target, calls_)) {
    raise(Fault::Cause::Recursion).bound = *bounds_.of_recursion(instruction.target);
    return;
  }
  if (calls_.size() == isa::kMaxCallDepth)
    throw ProgramError(refusal_at(*object_, position_, {}, too_many_calls()));
  calls_.push_back(position_);
  arrive(instruction.target, false);
}

void Interpreter::go_back() {
  if (calls_.empty()) return arrive(object_->code.size(), false);
  for (; !saved_.empty() && saved_.back().depth == calls_.size(); saved_.pop_back())
    registers_[saved_.back().reg] = saved_.back().value;
  for (; !stack_.empty() && stack_.back().depth == calls_.size(); stack_.pop_back())
    memory_.release(stack_.back().address, true);
  const uint32_t caller = calls_.back();
  calls_.pop_back();
  arrive(caller + 1, false);
}

inline void Interpreter::arrive(uint32_t target, bool by_backward_branch) {
  position_ = target;
  if (target >= object_->code.size()) return;
  if (const std::optional<uint32_t> bound = bounds_.of_loop(target)) count_turn(*bound, by_backward_branch);
}

void Interpreter::count_turn(uint32_t bound, bool by_backward_branch) {
  Count& count = counts_[position_];
  count.now = by_backward_branch ? count.now + 1 : 0;
  if (count.now > bound) {
    raise(Fault::Cause::Bound).bound = bound;
    return;
  }
  count.highest = std::max(count.highest, count.now);
}

Interpreter::Fault& Interpreter::raise(Fault::Cause cause) {
  return fault_.emplace(Fault{cause, position_, isa::main_line_of(*object_, position_, calls_)});
}

uint32_t Interpreter::highest_count(uint32_t instruction) const {
  const auto found = counts_.find(instruction);
  return found == counts_.end() ? 0 : static_cast<uint32_t>(found->second.highest);
}

}  // namespace lutra::vm
