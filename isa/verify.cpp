#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "isa/instructions.h"
#include "isa/object.h"
#include "lutra/error.h"

namespace lutra::isa {
namespace {

class Verifier {
 public:
  explicit Verifier(const Object& object) : object_(object) {}

  void run() {
    require(!object_.files.empty(), "it names no source file");
    check_each(object_.variables, "variable", &Verifier::check_variable);
    check_each(object_.functions, "function", &Verifier::check_function);
    check_each(object_.symbols, "symbol", &Verifier::check_symbol);
    check_each(object_.code, "instruction", &Verifier::check_instruction);
    const std::vector<bool> heads = loop_heads(object_.code);
    for (position_ = 0; position_ < object_.code.size(); ++position_) {
      require(!object_.code[position_].bound || heads[position_], "it has a bound but starts no loop");
    }
  }

 private:
  void require(bool condition, const char* problem) const {
    if (condition) return;
    if (part_ == nullptr) throw ProgramError(fmt::format("invalid object: {}", problem));
    throw ProgramError(fmt::format("invalid object: {} {}: {}", part_, position_, problem));
  }

  template <class Item>
  void check_each(const std::vector<Item>& items, const char* part, void (Verifier::*check)(const Item&)) {
    part_ = part;
    for (position_ = 0; position_ < items.size(); ++position_) (this->*check)(items[position_]);
  }

  void check_name(std::string_view name, bool unique) {
    require(!name.empty() && is_name_start(name[0]) && std::all_of(name.begin(), name.end(), is_name_part),
            "its name is malformed");
    require(!unique || names_.insert(name).second, "its name is used twice");
  }

  void check_values(const std::vector<uint16_t>& values, size_t count, Type type) const {
    require(type <= Type::Q8_8, "its type is unknown");
    require(values.size() == count, "it has the wrong number of values");
    require(std::all_of(values.begin(), values.end(), [&](unsigned v) { return v >> width_of(type) == 0; }),
            "a value is too wide for its type");
  }

  void check_variable(const Variable& variable) {
    check_name(variable.name, true);
    require(variable.storage <= Storage::Const, "its storage class is unknown");
    require(variable.length >= 1 && variable.length <= (variable.is_array ? kMaxArrayLength : 1),
            "its length is out of range");
    check_values(variable.values, variable.storage == Storage::Const ? variable.length : 0, variable.type);
    variable_bytes_ += size_in_bytes(variable);
    require(variable_bytes_ <= kMaxVariableBytes, "the variables take more than 1 MiB");
  }

  void check_function(const Function& function) {
    check_name(function.name, true);
    size_t bits = 0;
    for (const Type type : function.parameters) {
      require(type <= Type::Q8_8, "a parameter's type is unknown");
      bits += width_of(type);
    }
    require(bits >= 8 && bits <= 16, "its parameters must have 8 or 16 bits in all");
    check_values(function.values, size_t{1} << bits, function.result);
  }

  void check_symbol(const Symbol& symbol) {
    const bool is_label = symbol.kind == Symbol::Kind::Label;
    require(symbol.kind <= Symbol::Kind::WordRegister, "its kind is unknown");
    check_name(symbol.name, is_label);
    require(is_label ? symbol.value <= object_.code.size() : symbol.value < kRegisters, "it names nothing");
    require(symbol.from <= object_.code.size(), "it starts past the end of the code");
    if (position_ == 0 || !is_label) return;
    const Symbol& previous = object_.symbols[position_ - 1];
    require(previous.kind == Symbol::Kind::Label && previous.value <= symbol.value, "it is out of order");
  }

  void check_operand(const Operand& operand, unsigned width, bool may_be_constant) const {
    require(operand.width == width, "an operand has the wrong width");
    if (width == 0) {
      require(operand.kind == Operand::Kind::None && operand.value == 0, "it has an operand too many");
    } else if (operand.kind == Operand::Kind::Register) {
      require(operand.value < kRegisters, "it uses a register that does not exist");
    } else {
      require(may_be_constant && operand.kind == Operand::Kind::Constant, "an operand is of the wrong kind");
      require(operand.value >> width == 0, "a constant is too wide");
    }
  }

  void check_target(const Instruction& instruction) const {
    const Form& form = form_of(instruction.op);
    if (form.has(Slot::Role::Element) || form.has(Slot::Role::BitArray)) {
      require(instruction.target < object_.variables.size(), "its variable does not exist");
      check_access(instruction, object_.variables[instruction.target]);
    } else if (form.has(Slot::Role::Function)) {
      require(instruction.target < object_.functions.size(), "its function does not exist");
    } else {
      require(instruction.target <= (form.has(Slot::Role::Label) ? object_.code.size() : 0),
              "its target is out of range");
    }
    const bool is_indexed =
        form.has(Slot::Role::Element) && instruction.sources[0].kind == Operand::Kind::Register;
    require(std::abs(int64_t{instruction.offset}) <= (is_indexed ? kMaxIndexOffset : 0),
            "its offset is out of range");
  }

  void check_access(const Instruction& instruction, const Variable& variable) const {
    const bool writes = instruction.op == Op::St || instruction.op == Op::Dc;
    require(!writes || is_writable(variable.storage), "it writes a read-only variable");
    if (form_of(instruction.op).has(Slot::Role::BitArray)) {
      require(holds_bits(variable), "its variable is not an array of 8 or 16 bytes");
      return;
    }
    const Operand& index = instruction.sources[0];
    require(index.kind == Operand::Kind::Register ? variable.is_array : index.value < variable.length,
            "its index does not suit its variable");
  }

  void check_operands(const Instruction& instruction) const {
    const Form& form = form_of(instruction.op);
    const auto* source = instruction.sources.begin();
    unsigned shared = 0;
    bool shares_a_register = false;
    for (size_t i = 0; i < form.slots.size(); ++i) {
      const Slot slot = form.slots[i];
      if (!slot.is_source() && slot.role != Slot::Role::Destination) continue;
      const Operand& operand = slot.is_source() ? *source++ : instruction.destination;
      const bool is_register = operand.kind == Operand::Kind::Register;
      unsigned width = is_register && operand.width == 8 ? 8 : 16;
      if (slot.width == Slot::Width::Shared) {
        if (shared == 0) shared = operand.width == 8 ? 8 : 16;
        width = shared;
        shares_a_register |= is_register;
      } else if (slot.width != Slot::Width::Either) {
        width = fixed_width(object_, instruction, i);
      }
      check_operand(operand, width, slot.is_source() && slot.role != Slot::Role::Register);
    }
    require(shared == 0 || shares_a_register, "it compares two constants");
    if (&form == &forms::kTest) {
      require(source->kind == Operand::Kind::Constant && source->value == 0, "it must compare with 0");
      check_operand(*source++, instruction.sources[0].width, true);
    }
    while (source != instruction.sources.end()) check_operand(*source++, 0, false);
    if (!form.has(Slot::Role::Destination)) check_operand(instruction.destination, 0, false);
  }

  void check_instruction(const Instruction& instruction) {
    require(static_cast<size_t>(instruction.op) < kInstructions.size(), "its operation is unknown");
    require(static_cast<size_t>(instruction.backend) < kBackendNames.size(), "its backend is unknown");
    const Location& location = instruction.location;
    require(location.file < object_.files.size() && location.line >= 1 && location.main_line >= 1 &&
                location.main_line <= kMaxSourceBytes,
            "its place in the source does not exist");
    check_target(instruction);
    check_operands(instruction);
  }

  const Object& object_;
  std::unordered_set<std::string_view> names_;
  uint64_t variable_bytes_ = 0;
  const char* part_ = nullptr;
  size_t position_ = 0;
};

}  // namespace

void verify(const Object& object) { Verifier(object).run(); }

}  // namespace lutra::isa
