#include "vm/interpreter.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/meaning.h"
#include "lutra/error.h"

namespace lutra::vm {

Interpreter::Interpreter(const isa::Object& object, Memory inputs)
    : object_(&object), memory_(std::move(inputs)) {
  memory_.resize(object.variables.size());
  for (size_t index = 0; index < memory_.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    if (variable.storage == isa::Storage::Const) memory_[index] = variable.values;
    memory_[index].resize(variable.length);
  }
}

void Interpreter::run(uint64_t max_steps) {
  while (!ended()) {
    if (steps_ >= max_steps) {
      throw ProgramError(isa::annotate(
          *object_, object_->code[position_].location, "error",
          fmt::format("the limit of {} executed instructions is reached; --max-steps raises it", max_steps)));
    }
    step();
  }
}

bool Interpreter::step() {
  using isa::Op;
  const isa::Instruction& instruction = object_->code[position_];
  const auto end = static_cast<uint32_t>(object_->code.size());
  const bool is_backward = instruction.target <= position_;
  ++steps_;
  if (instruction.op >= Op::Bz && instruction.op <= Op::Bsge) {
    const isa::Signature comparison = {isa::comparison_of(instruction.op), 8,
                                       instruction.signature().operands};
    const bool taken = isa::evaluate(comparison, arguments_of(instruction)) != 0;
    arrive(taken ? instruction.target : position_ + 1, taken && is_backward);
    return taken;
  }
  switch (instruction.op) {
    case Op::Jmp:
      arrive(instruction.target, is_backward);
      break;
    case Op::Call:
      call(instruction);
      break;
    case Op::Ret:
      arrive(returns_.empty() ? end : returns_.back(), false);
      if (!returns_.empty()) returns_.pop_back();
      break;
    case Op::Halt:
      arrive(end, false);
      break;
    default:
      compute(instruction);
      if (!fault_) arrive(position_ + 1, false);
  }
  return false;
}

void Interpreter::compute(const isa::Instruction& instruction) {
  using isa::Op;
  const isa::Arguments arguments = arguments_of(instruction);
  switch (instruction.op) {
    case Op::Nop:
      break;
    case Op::Assert:
      if (arguments[0] == 0) raise(Fault::Cause::Assert);
      break;
    case Op::Ld: {
      const uint64_t* element = element_of(instruction);
      write(instruction.destination, element != nullptr ? *element : 0);
      break;
    }
    case Op::St:
      if (uint64_t* element = element_of(instruction)) *element = arguments[1];
      break;
    case Op::Dc:
      for (unsigned bit = 0; uint64_t& element : memory_[instruction.target])
        element = (arguments[0] >> bit++) & 1;
      break;
    case Op::Rc: {
      uint64_t value = 0;
      for (unsigned bit = 0; const uint64_t element : memory_[instruction.target])
        value |= (element & 1) << bit++;
      write(instruction.destination, value);
      break;
    }
    case Op::Lut: {
      const isa::Function& function = object_->functions[instruction.target];
      const unsigned index =
          function.parameters.size() == 2 ? 256 * arguments[0] + arguments[1] : arguments[0];
      write(instruction.destination, function.values[index]);
      break;
    }
    default:
      write(instruction.destination, isa::evaluate(instruction.signature(), arguments));
  }
}

uint64_t Interpreter::read(const isa::Operand& operand) const {
  if (operand.kind != isa::Operand::Kind::Register) return operand.value;
  return (operand.width == 8 ? bytes_ : words_)[operand.value];
}

void Interpreter::write(const isa::Operand& destination, uint64_t value) {
  (destination.width == 8 ? bytes_ : words_)[destination.value] = value;
}

isa::Arguments Interpreter::arguments_of(const isa::Instruction& instruction) const {
  return {read(instruction.sources[0]), read(instruction.sources[1]), read(instruction.sources[2])};
}

int64_t Interpreter::index_of(const isa::Instruction& access) const {
  return static_cast<int64_t>(read(access.sources[0])) + access.offset;
}

uint64_t* Interpreter::element_of(const isa::Instruction& access) {
  std::vector<uint64_t>& elements = memory_[access.target];
  const int64_t index = index_of(access);
  if (index >= 0 && index < std::ssize(elements)) return &elements[index];
  ++out_of_range_.try_emplace(position_, OutOfRange{index}).first->second.times;
  return nullptr;
}

void Interpreter::call(const isa::Instruction& instruction) {
  if (returns_.size() >= isa::kMaxCallDepth) {
    throw ProgramError(
        isa::annotate(*object_, instruction.location, "error",
                      fmt::format("calls are nested past the limit of {}", isa::kMaxCallDepth)));
  }
  returns_.push_back(position_ + 1);
  arrive(instruction.target, false);
}

void Interpreter::arrive(uint32_t target, bool by_backward_branch) {
  position_ = target;
  if (target >= object_->code.size() || !object_->code[target].bound) return;
  Count& count = counts_[target];
  count.now = by_backward_branch ? count.now + 1 : 0;
  if (count.now > *object_->code[target].bound) return raise(Fault::Cause::Bound);
  count.highest = std::max(count.highest, count.now);
}

void Interpreter::raise(Fault::Cause cause) {
  fault_ = Fault{cause, position_, object_->code[position_].location.main_line};
}

uint32_t Interpreter::highest_count(uint32_t instruction) const {
  const auto found = counts_.find(instruction);
  return found == counts_.end() ? 0 : static_cast<uint32_t>(found->second.highest);
}

}  // namespace lutra::vm
