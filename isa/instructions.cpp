#include "isa/instructions.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/address.h"

namespace lutra::isa {
namespace {

constexpr bool rows_follow_op() {
  for (size_t row = 0; row < kInstructions.size(); ++row) {
    if (static_cast<size_t>(kInstructions[row].op) != row) return false;
  }
  return true;
}
static_assert(rows_follow_op());

/// Adds every way to give widths to the slots from `slot` on.
void add_signatures(const Definition& row, unsigned shared, unsigned widest, size_t slot,
                    std::array<uint8_t, 4> widths, std::vector<Signature>& signatures) {
  const bool is_past = slot == widths.size() || row.form->slots[slot].role == Slot::Role::None;
  if (is_past || row.form->slots[slot].is_optional)
    signatures.push_back({row.op, widths[0], {widths[1], widths[2], widths[3]}});
  if (is_past) return;
  for (const uint8_t width : kWidths) {
    if (width > widest || !allows(row.form->slots[slot].width, width, shared)) continue;
    widths[slot] = width;
    add_signatures(row, shared, widest, slot + 1, widths, signatures);
  }
}

std::string operand_text(const Object& object, const Operand& operand) {
  if (operand.kind == Operand::Kind::Constant) return std::to_string(operand.value);
  return operand.is_register() ? register_name(object, operand) : "";
}

std::string element_text(const Variable& variable, const std::string& index, int64_t offset) {
  if (!variable.is_array) return variable.name;
  if (offset == 0) return fmt::format("{}[{}]", variable.name, index);
  return fmt::format("{}[{} {} {}]", variable.name, index, offset < 0 ? '-' : '+',
                     offset < 0 ? -static_cast<uint64_t>(offset) : offset);
}

std::string label_text(const Object& object, uint32_t target) {
  const auto symbol = std::partition_point(
      object.symbols.begin(), object.symbols.end(),
      [&](const Symbol& s) { return s.kind == Symbol::Kind::Label && s.value < target; });
  const bool named =
      symbol != object.symbols.end() && symbol->kind == Symbol::Kind::Label && symbol->value == target;
  return named ? symbol->name : fmt::format("@{}", target);
}

}  // namespace

const Definition* find_instruction(std::string_view spelling) {
  const auto* row = std::find_if(kInstructions.begin(), kInstructions.end(), [&](const Definition& d) {
    return d.mnemonic == spelling || (!d.alias.empty() && d.alias == spelling);
  });
  return row == kInstructions.end() ? nullptr : row;
}

bool allows(Slot::Width rule, unsigned width, unsigned shared) {
  switch (rule) {
    case Slot::Width::Shared:
      return is_width(width) && width == shared;
    case Slot::Width::Half:
      return is_width(width) && 2 * width == shared;
    case Slot::Width::Narrower:
      return is_width(width) && width < shared;
    case Slot::Width::Short:
      return width == 8 || width == 16;
    case Slot::Width::Address:
      return width == kAddressWidth;
    case Slot::Width::Either:
    case Slot::Width::Typed:
      break;
  }
  return is_width(width);
}

std::vector<Signature> all_signatures(unsigned widest) {
  std::vector<Signature> signatures;
  for (const Definition& row : kInstructions) {
    if (!has_meaning(row.op)) continue;
    for (const unsigned shared : kWidths) add_signatures(row, shared, widest, 0, {}, signatures);
  }
  std::sort(signatures.begin(), signatures.end());
  signatures.erase(std::unique(signatures.begin(), signatures.end()), signatures.end());
  return signatures;
}

std::string_view message_of(const Object& object, const Instruction& instruction) {
  for (const Slot& slot : form_of(instruction.op).slots) {
    if (slot.role == Slot::Role::Message && instruction.target >= unsigned{slot.is_optional})
      return object.messages[instruction.target - slot.is_optional];
  }
  return {};
}

uint32_t main_line_of(const Object& object, uint32_t instruction, std::span<const uint32_t> calls) {
  uint32_t line = object.code[instruction].location.main_line;
  for (; line == 0 && !calls.empty(); calls = calls.first(calls.size() - 1))
    line = object.code[calls.back()].location.main_line;
  return std::max(line, 1U);
}

std::string register_name(const Object& object, const Operand& operand) {
  if (operand.value >= kFirstNamedRegister) return object.registers[operand.value - kFirstNamedRegister].name;
  return fmt::format("{}{}", operand.width == 8 ? 'r' : 'w', operand.value);
}

std::string name_of(const Signature& signature) {
  const std::string_view mnemonic = mnemonic_of(signature.op);
  std::string name = fmt::format("{}{}{}", mnemonic, mnemonic.back() <= '9' ? "_" : "", signature.width);
  const auto differs = [&](uint8_t width) { return width != 0 && width != signature.width; };
  if (std::none_of(signature.operands.begin(), signature.operands.end(), differs)) return name;
  for (const uint8_t width : signature.operands) {
    if (width != 0) name += fmt::format(".{}", width);
  }
  return name;
}

unsigned fixed_width(const Object& object, const Instruction& instruction, size_t slot) {
  const Form& form = form_of(instruction.op);
  if (form.has(Slot::Role::Function)) {
    const Function& function = object.functions[instruction.target];
    if (form.slots[slot].role == Slot::Role::Destination) return width_of(function.result);
    const size_t parameter = slot - 2;  // After the destination and the function.
    return parameter < function.parameters.size() ? width_of(function.parameters[parameter]) : 0;
  }
  const Variable& variable = object.variables[instruction.target];
  return form.has(Slot::Role::BitArray) ? variable.length : width_of(variable.type);
}

std::vector<bool> loop_heads(const std::vector<Instruction>& code) {
  std::vector<bool> heads(code.size());
  for (size_t position = 0; position < code.size(); ++position) {
    if (is_branch(code[position].op) && code[position].target <= position)
      heads[code[position].target] = true;
  }
  return heads;
}

std::string string_text(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f;
    quoted += is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", byte);
  }
  return quoted + '"';
}

std::string disassemble(const Object& object, const Instruction& instruction) {
  const auto* source = instruction.sources.begin();
  const auto slot_text = [&](Slot::Role role) -> std::string {
    switch (role) {
      case Slot::Role::None:
        return "";
      case Slot::Role::Destination:
        return operand_text(object, instruction.destination);
      case Slot::Role::Function:
        return object.functions[instruction.target].name;
      case Slot::Role::Element:
        return element_text(object.variables[instruction.target], operand_text(object, *source++),
                            instruction.offset);
      case Slot::Role::BitArray:
        return object.variables[instruction.target].name;
      case Slot::Role::Label:
        return label_text(object, instruction.target);
      case Slot::Role::Message:
        return instruction.op == Op::Assert && instruction.target == 0
                   ? ""
                   : string_text(message_of(object, instruction));
      case Slot::Role::Value:
      case Slot::Role::Count:
      case Slot::Role::Register:
        break;
    }
    return operand_text(object, *source++);
  };
  std::string text(mnemonic_of(instruction.op));
  const char* separator = " ";
  for (const Slot& slot : form_of(instruction.op).slots) {
    const std::string operand = slot_text(slot.role);
    if (operand.empty()) break;
    text += separator + operand;
    separator = ", ";
  }
  return text;
}

}  // namespace lutra::isa
