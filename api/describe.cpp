#include "api/describe.h"

#include <fmt/format.h>

#include "api/fields.h"
#include "assembler/diagnostics.h"
#include "isa/address.h"
#include "isa/instructions.h"

namespace lutra::api {
namespace {

using Cause = vm::Interpreter::Fault::Cause;

const isa::Variable* variable_at(const isa::Object& object, uint64_t address) {
  const uint32_t index = isa::object_of(address) - 1;
  return index < object.variables.size() ? &object.variables[index] : nullptr;
}

std::string misuse_text(const isa::Object& object, const vm::Interpreter::Fault& fault) {
  using enum vm::ClearMemory::Misuse;
  const isa::Op op = object.code[fault.instruction].op;
  const std::string_view access = op == isa::Op::Store ? "a store" : "a load";
  const isa::Variable* variable = variable_at(object, fault.address);
  switch (fault.misuse) {
    case Null:
      return fmt::format("{} went through a null pointer", access);
    case Dangling:
      return fmt::format("{} went through a dangling pointer, whose object no longer exists", access);
    case Outside:
      return fmt::format("{} at byte {} went outside {}", access, isa::offset_of(fault.address),
                         variable == nullptr ? "its object"
                                             : fmt::format("{}, which has {} bytes", variable->name,
                                                           isa::size_in_bytes(*variable)));
    case ReadOnly:
      return fmt::format("a store went to {}, which is read-only", variable->name);
    case NotAllocated:
      break;
  }
  return "what was freed is not the start of a living allocation";
}

std::string cause_text(const isa::Object& object, const vm::Interpreter::Fault& fault) {
  switch (fault.cause) {
    case Cause::Bound:
      return fmt::format("the loop went past its bound of {}", fault.bound);
    case Cause::Recursion:
      return fmt::format("the recursion went past its bound of {}", fault.bound);
    case Cause::Address:
      return misuse_text(object, fault);
    case Cause::Assert:
      break;
  }
  const std::string_view reason = isa::message_of(object, object.code[fault.instruction]);
  return reason.empty() ? "the assertion failed" : assembler::printable(reason);
}

}  // namespace

Type type_of(const isa::Object& object, const isa::Operand& reg) {
  if (reg.value >= isa::kFirstNamedRegister)
    return object.registers[reg.value - isa::kFirstNamedRegister].type;
  return reg.width == 8 ? Type::U8 : Type::U16;
}

std::string value_text(Type type, uint64_t bits) {
  if (type != Type::Char) return element_text({.type = type}, 0, bits);
  return bits >= ' ' && bits <= '~' ? fmt::format("{} '{:c}'", bits, bits) : fmt::to_string(bits);
}

std::string address_text(const isa::Object& object, uint64_t address) {
  const isa::Variable* variable = variable_at(object, address);
  if (variable == nullptr) return fmt::format("{:#x}", address);
  const int64_t offset = isa::offset_of(address);
  return fmt::format("{:#x} <{}{}>", address, variable->name, offset == 0 ? "" : fmt::format("{:+}", offset));
}

Fault describe_fault(const isa::Object& object, const vm::Interpreter::Fault& fault) {
  const isa::Location& location = object.code[fault.instruction].location;
  const std::string message = fmt::format("at line {}, {}", fault.line, cause_text(object, fault));
  if (location.file == 0) return {fault.line, isa::annotate(object, location, "fault", message)};
  if (object.files[location.file].text.empty())
    return {fault.line, isa::annotate(object, {0, fault.line}, "fault", message)};
  return {fault.line, fmt::format("{}:{}: fault: {}\n{}", object.files.front().name, fault.line, message,
                                  isa::annotate(object, location, "note", "the instruction is here"))};
}

std::string describe_effect(const isa::Object& object, const isa::Instruction& instruction,
                            const vm::Interpreter& after, int64_t index, bool taken) {
  if (const isa::Operand& written = instruction.destination; written.is_register()) {
    return fmt::format("{} = {}", isa::register_name(object, written),
                       value_text(type_of(object, written), after.read(written)));
  }
  if (instruction.op != isa::Op::St && instruction.op != isa::Op::Dc) return taken ? "taken" : "";
  const Field field = field_of(object.variables[instruction.target]);
  const std::vector<uint64_t>& elements = after.memory()[instruction.target];
  if (instruction.op == isa::Op::Dc) return fmt::format("{} = {}", field.name, fmt::join(elements, ", "));
  if (index < 0 || index >= field.length) return "out of range";
  return fmt::format("{} = {}", element_name(field, index),
                     field.type == Type::Char ? value_text(field.type, elements[index])
                                              : element_text(field, index, elements[index]));
}

std::string describe_out_of_range(const isa::Object& object, const isa::Instruction& access, int64_t index) {
  const isa::Variable& variable = object.variables[access.target];
  return isa::annotate(
      object, access.location, "warning",
      fmt::format("index {} is out of range for {}[{}], so the {}", index, variable.name, variable.length,
                  access.op == isa::Op::Ld ? "load gives 0" : "store does nothing"));
}

std::string describe_wrap(const isa::Object& object, const isa::Instruction& instruction) {
  const std::string message = fmt::format(
      "fixed-point arithmetic wraps here: the result does not fit {} bits; compute in a wider type, such as "
      "with sext",
      instruction.destination.width);
  const isa::Location& location = instruction.location;
  if (location.file == 0) return isa::annotate(object, location, "warning", message);
  return isa::annotate(object, {0, location.main_line}, "warning", message) + '\n' +
         isa::annotate(object, location, "note", "the instruction is here");
}

}  // namespace lutra::api
