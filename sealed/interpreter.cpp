#include "sealed/interpreter.h"

#include <fmt/core.h>

#include "assembler/assembler.h"

namespace lutra::sealed {
namespace {

using isa::Storage;

constexpr std::string_view kInterpreterSource =
#include "interpreter.inc"
    ;

std::string define_constants(const Setting& setting) {
  const Limits limits = limits_of(setting.size_class);
  const std::initializer_list<std::pair<std::string_view, uint32_t>> constants = {
      {"INSTRUCTIONS", limits.instructions},
      {"MEMORY", limits.memory},
      {"ADDRESS_MASK", limits.addresses() - 1},
      {"BANKS", limits.banks()},
      {"BANK_BYTES", limits.bank_bytes()},
      {"ENTRY", kEntry},
      {"JUMP", static_cast<uint32_t>(Operation::Jump)},
      {"CYCLES", setting.cycles},
      {"RESUMES", setting.mode == Mode::Resume},
      {"FOLDS", setting.mode >= Mode::Fold},
      {"COUNTS", setting.mode == Mode::Count}};
  std::string text;
  for (const auto& [name, value] : constants) text += fmt::format(".equ {} = {}\n", name, value);
  return text;
}

/// The users' names stay out of the source, where they could clash with its own.
std::string declare_interface(const Interface& interface, Mode mode) {
  std::string declarations;
  std::string inputs;
  std::string outputs;
  uint64_t address = 0;
  for (size_t index = 0; index < interface.size(); ++index) {
    const isa::Variable& variable = interface[index];
    const bool is_output = variable.storage == Storage::Output || variable.storage == Storage::State;
    const Storage storage = mode != Mode::Resume ? variable.storage
                            : is_output          ? Storage::Output
                                                 : Storage::Var;
    declarations += fmt::format("{} {} shared{}[{}]\n", isa::kStorageNames.at(static_cast<size_t>(storage)),
                                name_of(variable.type), index, variable.length);
    const std::string operands =
        fmt::format("shared{}, {}, {}\n", index, address, isa::width_of(variable.type));
    if (variable.storage != Storage::Output) inputs += "copy_in " + operands;
    if (is_output) outputs += "copy_out " + operands;
    address += isa::size_in_bytes(variable);
  }
  return fmt::format("{}.macro copy_inputs\n{}.endm\n.macro copy_outputs\n{}.endm\n", declarations, inputs,
                     outputs);
}

std::string own_name(const std::string& name, const Setting& setting) {
  if (name == (setting.mode == Mode::Resume ? "memory" : "saved"))
    return std::string(kSavedName) + setting.tag;
  if (name == "status") return std::string(kStatusName) + (setting.mode == Mode::Fold ? setting.tag : "");
  return "." + name;
}

}  // namespace

isa::Object make_interpreter(const Interface& interface, const Setting& setting) {
  isa::Object object =
      assembler::assemble(define_constants(setting) + declare_interface(interface, setting.mode) +
                              std::string(kInterpreterSource),
                          "<interpreter>");
  for (size_t index = 0; index < object.variables.size(); ++index) {
    isa::Variable& variable = object.variables[index];
    variable.name = index < interface.size() ? interface[index].name : own_name(variable.name, setting);
    if (index < interface.size()) variable.is_array = interface[index].is_array;
  }
  return object;
}

}  // namespace lutra::sealed
