#include "sealed/interpreter.h"

#include <fmt/core.h>

#include "assembler/assembler.h"

namespace lutra::sealed {
namespace {

using isa::Storage;

constexpr std::string_view kInterpreterSource =
#include "interpreter.inc"
    ;

/// For the variables that `copy_in` and `copy_out` cannot take. `peek` reads an `.inout` that was not given
/// as 0.
constexpr std::string_view kWideCopies = R"(
.reg    u8 held8
.reg    u16 held16, part16
.reg    u32 held32, part32
.reg    u64 held64, part64

.macro wide_copy_in variable, first, width
.rept len(\variable), element
        peek held\width, address(\variable), \width / 8 * \element
.if \width == 8
        st   memory[\first + \element], held8
.else
.rept \width / 8, byte
        shr  part\width, held\width, 8 * \byte
        trunc r8, part\width
        st   memory[\first + \width / 8 * \element + \byte], r8
.endr
.endif
.endr
.endm

.macro wide_copy_out variable, first, width
.rept len(\variable), element
        mov  held\width, 0
.rept \width / 8, byte
        ld   r8, memory[\first + \width / 8 * \element + \byte]
        zext part\width, r8
        shl  part\width, part\width, 8 * \byte
        or   held\width, held\width, part\width
.endr
        st   \variable[\element], held\width
.endr
.endm
)";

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
  bool has_wide_copies = false;
  for (size_t index = 0; index < interface.size(); ++index) {
    const isa::Variable& variable = interface[index];
    const bool is_output = isa::is_output(variable.storage);
    const Storage storage = mode != Mode::Resume ? variable.storage
                            : is_output          ? Storage::Output
                                                 : Storage::Var;
    declarations += fmt::format("{} {} shared{}[{}]\n", isa::kStorageNames.at(static_cast<size_t>(storage)),
                                name_of(variable.type), index, variable.length);
    const std::string operands =
        fmt::format("shared{}, {}, {}\n", index, address, isa::width_of(variable.type));
    const bool is_wide = isa::width_of(variable.type) > 16;
    const bool is_peeked = is_wide || variable.storage == Storage::InOut;
    if (variable.storage != Storage::Output) inputs += (is_peeked ? "wide_copy_in " : "copy_in ") + operands;
    if (is_output) outputs += (is_wide ? "wide_copy_out " : "copy_out ") + operands;
    has_wide_copies = has_wide_copies || is_peeked;
    address += isa::size_in_bytes(variable);
  }
  if (has_wide_copies) declarations += kWideCopies;
  return fmt::format("{}.macro copy_inputs\n{}.endm\n.macro copy_outputs\n{}.endm\n", declarations, inputs,
                     outputs);
}

/// What follows the interpreter. A result that is not finished holds no outputs, and one that has faulted not
/// even the memory that they came from.
std::string wipe_on_fault(const Interface& interface, Mode mode) {
  const auto wipe = [](const std::string& name) {
    return fmt::format(".rept len({0}), element\nst {0}[\\element], 0\n.endr\n", name);
  };
  std::string text = "ld w8, status[0]\nand w8, w8, 1\nbz w8, 1f\n";
  for (size_t index = 0; index < interface.size(); ++index) {
    if (isa::is_output(interface[index].storage)) text += wipe(fmt::format("shared{}", index));
  }
  text += "1:\n";
  if (mode >= Mode::Fold) return text;
  return text + "ld w8, status[1]\nld w9, status[2]\nor w8, w8, w9\nbz w8, 1f\n" +
         wipe(mode == Mode::Resume ? "memory" : "saved") + "st registers[1], 0\n1:\n";
}

std::string own_name(const std::string& name, const Setting& setting) {
  if (name == (setting.mode == Mode::Resume ? "memory" : "saved"))
    return std::string(kSavedName) + setting.tag;
  if (name == "status") return std::string(kStatusName) + (setting.mode == Mode::Fold ? setting.tag : "");
  return "." + name;
}

}  // namespace

// Checkpoints name a program by its instructions and their lines. So interpreter.lasm, and what stands before
// it for an interface of bytes and words, cannot change without making old checkpoints useless.
isa::Object make_interpreter(const Interface& interface, const Setting& setting) {
  isa::Object object = assembler::assemble(
      define_constants(setting) + declare_interface(interface, setting.mode) +
          std::string(kInterpreterSource) + (setting.wipes ? wipe_on_fault(interface, setting.mode) : ""),
      "<interpreter>");
  for (size_t index = 0; index < object.variables.size(); ++index) {
    isa::Variable& variable = object.variables[index];
    variable.name = index < interface.size() ? interface[index].name : own_name(variable.name, setting);
    if (index >= interface.size()) continue;
    variable.is_array = interface[index].is_array;
    variable.notation = interface[index].notation;
  }
  return object;
}

}  // namespace lutra::sealed
