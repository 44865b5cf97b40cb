#include "isa/instructions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace lutra::isa {
namespace {

constexpr bool rows_follow_op() {
  for (size_t row = 0; row < kInstructions.size(); ++row) {
    if (static_cast<size_t>(kInstructions[row].op) != row) return false;
  }
  return true;
}
static_assert(rows_follow_op());

Signature signature_at(const Definition& row, uint8_t shared, std::array<uint8_t, 2> either) {
  std::array<uint8_t, 4> widths{};
  size_t next_either = 0;
  for (size_t i = 0; i < widths.size() && row.form->slots[i].role != Slot::Role::None; ++i) {
    const Slot::Width rule = row.form->slots[i].width;
    if (rule == Slot::Width::Shared) {
      widths[i] = shared;
    } else if (rule == Slot::Width::Either) {
      widths[i] = either.at(next_either++);
    } else {
      widths[i] = rule == Slot::Width::Byte ? 8 : 16;
    }
  }
  return {row.op, widths[0], {widths[1], widths[2], widths[3]}};
}

std::vector<Signature> list_signatures() {
  std::vector<Signature> signatures;
  for (const Definition& row : kInstructions) {
    if (!has_meaning(row.op)) continue;
    for (unsigned choice = 0; choice < 8; ++choice) {
      const auto width = [&](unsigned bit) -> uint8_t { return (choice >> bit & 1) != 0 ? 16 : 8; };
      signatures.push_back(signature_at(row, width(0), {width(1), width(2)}));
    }
  }
  std::sort(signatures.begin(), signatures.end());
  signatures.erase(std::unique(signatures.begin(), signatures.end()), signatures.end());
  return signatures;
}

std::string operand_text(const Operand& operand) {
  if (operand.kind == Operand::Kind::Constant) return std::to_string(operand.value);
  if (operand.kind == Operand::Kind::None) return "";
  return fmt::format("{}{}", operand.width == 8 ? 'r' : 'w', operand.value);
}

std::string element_text(const Variable& variable, const Operand& index, int64_t offset) {
  if (!variable.is_array) return variable.name;
  if (offset == 0) return fmt::format("{}[{}]", variable.name, operand_text(index));
  return fmt::format("{}[{} {} {}]", variable.name, operand_text(index), offset < 0 ? '-' : '+',
                     std::abs(offset));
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

const std::vector<Signature>& all_signatures() {
  static const std::vector<Signature> signatures = list_signatures();
  return signatures;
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
  const Slot::Width rule = form.slots.at(slot).width;
  if (rule != Slot::Width::Typed) return rule == Slot::Width::Byte ? 8 : 16;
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

std::string disassemble(const Object& object, const Instruction& instruction) {
  const auto* source = instruction.sources.begin();
  const auto slot_text = [&](Slot::Role role) -> std::string {
    switch (role) {
      case Slot::Role::None:
        return "";
      case Slot::Role::Destination:
        return operand_text(instruction.destination);
      case Slot::Role::Function:
        return object.functions[instruction.target].name;
      case Slot::Role::Element:
        return element_text(object.variables[instruction.target], *source++, instruction.offset);
      case Slot::Role::BitArray:
        return object.variables[instruction.target].name;
      case Slot::Role::Label:
        return label_text(object, instruction.target);
      default:
        return operand_text(*source++);
    }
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
