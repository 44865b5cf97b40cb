#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "isa/instructions.h"
#include "isa/libm.h"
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
    check_each(object_.registers, "register", &Verifier::check_register);
    check_each(object_.symbols, "symbol", &Verifier::check_symbol);
    check_each(object_.code, "instruction", &Verifier::check_instruction);
    std::vector<bool> heads = loop_heads(object_.code);
    for (const Instruction& instruction : object_.code) {
      if (instruction.op == Op::Call && instruction.target < heads.size()) heads[instruction.target] = true;
    }
    for (position_ = 0; position_ < object_.code.size(); ++position_) {
      require(!object_.code[position_].bound || heads[position_],
              "it has a bound but starts no loop and no call");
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
    require(is_variable_name(name), "its name is malformed");
    require(!unique || names_.insert(name).second, "its name is used twice");
  }

  template <class Values>
  void check_values(const Values& values, size_t count, Type type) const {
    require(is_valid(type), "its type is unknown");
    require(values.size() == count, "it has the wrong number of values");
    require(std::all_of(values.begin(), values.end(),
                        [ones = all_ones(width_of(type))](uint64_t v) { return v <= ones; }),
            "a value is too wide for its type");
  }

  void check_variable(const Variable& variable) {
    check_name(variable.name, true);
    require(variable.storage <= Storage::InOut, "its storage class is unknown");
    require(variable.length >= 1 && variable.length <= (variable.is_array ? kMaxArrayLength : 1),
            "its length is out of range");
    const bool has_values =
        variable.storage == Storage::Const || (variable.storage == Storage::Var && !variable.values.empty());
    check_values(variable.values, has_values ? variable.length : 0, variable.type);
    const char* const fault =
        fault_in(variable.notation, variable.name, variable.type, variable.is_array, variable.length);
    require(fault == nullptr, fault);
    variable_bytes_ += size_in_bytes(variable);
    require(variable_bytes_ <= kMaxVariableBytes, "the variables take more than 64 MiB");
  }

  void check_function(const Function& function) {
    check_name(function.name, true);
    size_t bits = 0;
    for (const Type type : function.parameters) {
      require(is_valid(type), "a parameter's type is unknown");
      bits += width_of(type);
    }
    require(bits >= 8 && bits <= 16, "its parameters must have 8 or 16 bits in all");
    check_values(function.values, size_t{1} << bits, function.result);
    require(width_of(function.result) <= 16, "its result must have 8 or 16 bits");
  }

  void check_register(const NamedRegister& named) {
    check_name(named.name, true);
    require(is_valid(named.type), "its type is unknown");
  }

  bool is_named_register(uint64_t number) const {
    return number >= kFirstNamedRegister && number < object_.register_count();
  }

  void check_symbol(const Symbol& symbol) {
    const bool is_label = symbol.kind == Symbol::Kind::Label;
    require(symbol.kind <= Symbol::Kind::NamedRegister, "its kind is unknown");
    check_name(symbol.name, is_label);
    const bool is_register = symbol.kind == Symbol::Kind::NamedRegister ? is_named_register(symbol.value)
                                                                        : symbol.value < kRegisters;
    require(is_label ? symbol.value <= object_.code.size() : is_register, "it names nothing");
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
      require((operand.value < kRegisters || is_named_register(operand.value)) &&
                  object_.register_at(operand.register_index()) == operand,
              "it uses a register that does not exist");
    } else {
      require(may_be_constant && operand.kind == Operand::Kind::Constant, "an operand is of the wrong kind");
      require(operand.value <= all_ones(width), "a constant is too wide");
    }
  }

  void check_target(const Instruction& instruction) const {
    const Form& form = form_of(instruction.op);
    if (form.has(Slot::Role::Element) || form.has(Slot::Role::BitArray)) {
      require(instruction.target < object_.variables.size(), "its variable does not exist");
      check_access(instruction, object_.variables[instruction.target]);
    } else if (form.has(Slot::Role::Function)) {
      require(instruction.target < object_.functions.size(), "its function does not exist");
    } else if (form.has(Slot::Role::Message)) {
      require(instruction.target < object_.messages.size() + (instruction.op == Op::Assert),
              "its message does not exist");
      require(instruction.op != Op::Libm ||
                  (instruction.destination.width >= 32 && libm_arity(message_of(object_, instruction)) ==
                                                              (instruction.sources[1].width == 0 ? 1U : 2U)),
              "it names no function of such floating-point arguments");
    } else {
      require(instruction.target <= (form.has(Slot::Role::Label) ? object_.code.size() : 0),
              "its target is out of range");
    }
    const bool is_indexed =
        form.has(Slot::Role::Element) && instruction.sources[0].kind == Operand::Kind::Register;
    require(is_indexed || instruction.offset == 0, "its offset is out of range");
  }

  void check_access(const Instruction& instruction, const Variable& variable) const {
    const bool writes = instruction.op == Op::St || instruction.op == Op::Dc;
    require(!writes || is_writable(variable.storage), "it writes a read-only variable");
    if (form_of(instruction.op).has(Slot::Role::BitArray)) {
      require(holds_bits(variable), "its variable is not an array of 8, 16, 32 or 64 bytes");
      return;
    }
    const Operand& index = instruction.sources[0];
    require(index.kind == Operand::Kind::Register ? variable.is_array : index.value < variable.length,
            "its index does not suit its variable");
  }

  void check_operands(const Instruction& instruction) const {
    const Form& form = form_of(instruction.op);
    const auto* source = instruction.sources.begin();
    std::array<const Operand*, 4> operands = {};
    unsigned shared = 0;
    bool has_shared = false;
    for (size_t i = 0; i < form.slots.size(); ++i) {
      const Slot slot = form.slots[i];
      if (!slot.is_source() && slot.role != Slot::Role::Destination) continue;
      operands[i] = slot.is_source() ? source++ : &instruction.destination;
      if (slot.width != Slot::Width::Shared) continue;
      has_shared = true;
      if (operands[i]->is_register()) shared = operands[i]->width;
    }
    require(!has_shared || shared != 0, "it compares two constants");
    for (size_t i = 0; i < form.slots.size(); ++i) {
      if (operands[i] == nullptr) continue;
      const Slot slot = form.slots[i];
      const unsigned width =
          slot.width == Slot::Width::Typed ? fixed_width(object_, instruction, i) : operands[i]->width;
      require(slot.width == Slot::Width::Typed || (slot.is_optional && width == 0) ||
                  allows(slot.width, width, shared),
              "an operand has the wrong width");
      require(
          slot.width != Slot::Width::Either || operands[i]->kind != Operand::Kind::Constant || width >= 16,
          "a constant is too narrow");
      check_operand(*operands[i], width, slot.is_source() && slot.role != Slot::Role::Register);
    }
    if (instruction.op == Op::Save) {
      require(is_named_register(instruction.sources[0].value) &&
                  instruction.sources[0].value <= instruction.sources[1].value,
              "it must span named registers, in the order declared");
    }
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
    require(
        location.file < object_.files.size() && location.line >= 1 && location.main_line <= kMaxSourceBytes,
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

bool is_variable_name(std::string_view text) {
  bool starts_part = true;
  for (const char c : text) {
    if (starts_part ? !is_name_start(c) : !is_name_part(c) && c != '.') return false;
    starts_part = c == '.';
  }
  return !starts_part;
}

const char* fault_in(const Notation& notation, std::string_view name, Type type, bool is_array,
                     uint32_t length) {
  uint64_t elements = 1;
  uint32_t part = 0;
  for (const Dimension& dimension : notation.dimensions) {
    elements = std::min<uint64_t>(elements * dimension.length, UINT32_MAX);
    if (std::exchange(part, dimension.part) > dimension.part) return "its dimensions are out of order";
  }
  if (!notation.dimensions.empty() &&
      (!is_array || elements != length || part > std::ranges::count(name, '.')))
    return "its dimensions do not fit it";
  const auto is_usable = [](const Scale& scale) {
    return std::isfinite(scale.step) && scale.step != 0 && std::isfinite(scale.offset);
  };
  if (notation.scale && !is_usable(*notation.scale)) return "its scale is not a number";
  for (const auto& [element, scale] : notation.element_scales) {
    if (element >= length || !is_usable(scale)) return "the scale of an element does not fit it";
  }
  if (!notation.headings.empty() && notation.headings.size() != length) return "its headings do not fit it";
  for (const Label& label : notation.labels) {
    if (label.name.empty() || label.bits > all_ones(width_of(type))) return "a label does not fit it";
  }
  return nullptr;
}

void verify(const Object& object) { Verifier(object).run(); }

}  // namespace lutra::isa
