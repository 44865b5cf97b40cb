#include "api/describe.h"

#include <fmt/format.h>

#include "api/fields.h"

namespace lutra::api {

std::string register_name(const isa::Operand& operand) {
  return fmt::format("{}{}", operand.width == 8 ? 'r' : 'w', operand.value);
}

Fault describe_fault(const isa::Object& object, const vm::Interpreter::Fault& fault) {
  const isa::Instruction& instruction = object.code[fault.instruction];
  const std::string cause = fault.cause == vm::Interpreter::Fault::Cause::Assert
                                ? "the assertion failed"
                                : fmt::format("the loop went past its bound of {}", *instruction.bound);
  const isa::Location& location = instruction.location;
  const std::string message = fmt::format("at line {}, {}", fault.line, cause);
  if (location.file == 0) return {fault.line, isa::annotate(object, location, "fault", message)};
  return {fault.line, fmt::format("{}:{}: fault: {}\n{}", object.files.front().name, fault.line, message,
                                  isa::annotate(object, location, "note", "the instruction is here"))};
}

std::string describe_effect(const isa::Object& object, const isa::Instruction& instruction,
                            const vm::Interpreter& after, int64_t index, bool taken) {
  if (instruction.destination.kind == isa::Operand::Kind::Register) {
    return fmt::format("{} = {}", register_name(instruction.destination),
                       after.read(instruction.destination));
  }
  if (instruction.op != isa::Op::St && instruction.op != isa::Op::Dc) return taken ? "taken" : "";
  const Field field = field_of(object.variables[instruction.target]);
  const std::vector<uint64_t>& elements = after.memory()[instruction.target];
  if (instruction.op == isa::Op::Dc) return fmt::format("{} = {}", field.name, fmt::join(elements, ", "));
  if (index < 0 || index >= field.length) return "out of range";
  return fmt::format("{} = {}", element_name(field, index), decode(field.type, elements[index]));
}

std::string describe_out_of_range(const isa::Object& object, const isa::Instruction& access, int64_t index) {
  const isa::Variable& variable = object.variables[access.target];
  return isa::annotate(
      object, access.location, "warning",
      fmt::format("index {} is out of range for {}[{}], so the {}", index, variable.name, variable.length,
                  access.op == isa::Op::Ld ? "load gives 0" : "store does nothing"));
}

}  // namespace lutra::api
