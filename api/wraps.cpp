#include "api/wraps.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "isa/instructions.h"

namespace lutra::api {
namespace {

using isa::Family;
using isa::Op;
using Exact = __int128;

/// Far outside every type, yet safe to add to itself.
constexpr Exact kFarOut = Exact{1} << 125;

bool is_fixed_point(Type type) { return fraction_bits_of(type).has_value(); }

/// Whether the low bits of the result are right even if the operands have wrapped.
bool is_modular(Op op) {
  return op == Op::Mov || op == Op::Add || op == Op::Sub || op == Op::Neg || op == Op::Mul || op == Op::Shl ||
         op == Op::Trunc;
}

bool may_wrap(Op op) { return (is_modular(op) && op != Op::Mov) || op == Op::Abs || op == Op::Qmul; }

/// Whether it treats its operands as bits, or as the pieces of a longer number.
bool takes_bits(Op op) {
  const Family family = isa::family_of(op);
  return family == Family::Logic || family == Family::Count || op == Op::Rol || op == Op::Ror ||
         op == Op::Lo || op == Op::Pack || op == Op::Carry || op == Op::Borrow;
}

Exact product_of(Exact a, Exact b) {
  Exact product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kFarOut : product;
}

/// The result of an instruction that `may_wrap` or `is_modular`, on numbers of any size.
Exact exact_result(const isa::Instruction& instruction, const vm::Interpreter& machine, Exact a, Exact b) {
  const auto count = [&](size_t source) {
    return std::min<uint64_t>(machine.read(instruction.sources[source]), 126);
  };
  Exact result = a;
  if (instruction.op == Op::Add) result = a + b;
  if (instruction.op == Op::Sub) result = a - b;
  if (instruction.op == Op::Neg || (instruction.op == Op::Abs && a < 0)) result = -a;
  if (instruction.op == Op::Mul) result = product_of(a, b);
  if (instruction.op == Op::Shl) result = product_of(a, Exact{1} << count(1));
  if (instruction.op == Op::Qmul)
    result = product_of(a, b) >>
             (instruction.sources[2].width == 0 ? instruction.destination.width / 2 : count(2));
  return std::clamp(result, -kFarOut, kFarOut);
}

int64_t signed_value(const vm::Interpreter& machine, const isa::Operand& operand) {
  return operand.width == 0 ? 0 : isa::as_signed(machine.read(operand), operand.width);
}

/// What is known of a value beyond its bits.
struct Shadow {
  /// A result is of the highest kind among its operands.
  enum class Kind : uint8_t { Integer, Bits, FixedPoint };
  Kind kind = Kind::Integer;
  uint64_t bits = 0;
  Exact exact = 0;                 ///< What it would be if nothing wrapped.
  std::optional<uint32_t> origin;  ///< Where it wrapped, or what it was made from did.
  bool is_spoiled = false;  ///< Made from a wrapped value that was read as a number, so it cannot recover.
};

class WrapFinder {
 public:
  WrapFinder(const isa::Object& object, vm::Interpreter machine)
      : object_(object), machine_(std::move(machine)), registers_(object.register_count()) {}

  std::optional<uint32_t> run() {
    while (!found_ && !machine_.ended()) step();
    for (const auto& [place, shadow] : elements_) {
      const isa::Variable& variable = object_.variables[place.first];
      if (!isa::is_output(variable.storage) || machine_.memory()[place.first][place.second] != shadow.bits)
        continue;
      if (shadow.is_spoiled || lutra::is_signed(variable.type)) report(shadow);
    }
    return found_;
  }

 private:
  void report(const Shadow& shadow) {
    if (!found_ && shadow.kind == Shadow::Kind::FixedPoint) found_ = shadow.origin;
  }

  /// A shadow holds only while its bits do: `save` and stores through addresses go unseen.
  static Shadow checked(const Shadow& known, uint64_t bits, unsigned width, bool is_typed) {
    Shadow shadow = known.bits == bits ? known : Shadow{.bits = bits};
    if (!shadow.origin || shadow.is_spoiled) shadow.exact = isa::as_signed(bits, width);
    if (is_typed) shadow.kind = Shadow::Kind::FixedPoint;
    return shadow;
  }

  Shadow shadow_of(const isa::Operand& operand) const {
    if (!operand.is_register()) return {.bits = operand.value, .exact = signed_value(machine_, operand)};
    const bool is_typed = operand.value >= isa::kFirstNamedRegister &&
                          is_fixed_point(object_.registers[operand.value - isa::kFirstNamedRegister].type);
    return checked(registers_[operand.register_index()], machine_.read(operand), operand.width, is_typed);
  }

  /// What an instruction's result inherits from its operands.
  Shadow combined(const isa::Instruction& instruction, Op op, std::span<const Shadow> operands) const {
    Shadow result;
    for (size_t i = 0; i < operands.size(); ++i) {
      const Shadow& operand = operands[i];
      const bool is_count = i > 0 && isa::family_of(op) == Family::Shift;
      if (!is_count) result.kind = std::max(result.kind, operand.kind);
      if (!operand.origin || result.is_spoiled) continue;
      const bool reads_right = !isa::is_signed(op) && operand.exact == machine_.read(instruction.sources[i]);
      // Unsigned instructions on plain integers are how a program means to wrap.
      const bool is_meant = !isa::is_signed(op) && operand.kind != Shadow::Kind::FixedPoint;
      result.is_spoiled =
          operand.is_spoiled || !(is_modular(op) || takes_bits(op) || reads_right || is_meant);
      if (result.is_spoiled || (is_modular(op) && !result.origin)) result.origin = operand.origin;
    }
    if (op == Op::Qmul) result.kind = Shadow::Kind::FixedPoint;
    if (result.is_spoiled) return result;
    if (takes_bits(op)) result.kind = Shadow::Kind::Bits;
    if (isa::family_of(op) == Family::Comparison) result.kind = Shadow::Kind::Integer;
    return result;
  }

  Shadow computed(const isa::Instruction& instruction, const std::array<Shadow, 3>& operands) const {
    const Op op = instruction.op;
    if (isa::family_of(op) == Family::Selection) {
      if (operands[0].is_spoiled) return operands[0];
      if ((operands[0].bits != 0) != (op == Op::Ncdup)) return operands[1];
      return op == Op::Csel ? operands[2] : Shadow{.kind = operands[1].kind};
    }
    Shadow result = combined(instruction, op, operands);
    if (op == Op::Lut && !result.is_spoiled) {
      const bool is_typed = is_fixed_point(object_.functions[instruction.target].result);
      result.kind = is_typed ? Shadow::Kind::FixedPoint : Shadow::Kind::Integer;
    }
    if (result.is_spoiled || !(may_wrap(op) || is_modular(op))) return result;
    result.exact = exact_result(instruction, machine_, operands[0].exact, operands[1].exact);
    if (result.exact == isa::as_signed(static_cast<uint64_t>(result.exact), instruction.destination.width)) {
      result.origin.reset();
    } else if (result.kind == Shadow::Kind::Bits || (result.kind == Shadow::Kind::Integer && op == Op::Mul)) {
      return {.kind = Shadow::Kind::Bits};
    } else if (!result.origin) {
      result.origin = machine_.position();
    }
    return result;
  }

  Shadow accessed(const isa::Instruction& access, const std::array<Shadow, 3>& operands) {
    const isa::Variable& variable = object_.variables[access.target];
    const int64_t index = machine_.index_of(access);
    if (operands[0].is_spoiled) report(operands[0]);
    if (index < 0 || index >= variable.length) return {};
    const std::pair<uint32_t, uint32_t> place(access.target, index);
    const auto typed = [&](const Shadow& known, uint64_t bits) {
      return checked(known, bits, width_of(variable.type), is_fixed_point(variable.type));
    };
    if (access.op == Op::St) return elements_[place] = typed(operands[1], operands[1].bits);
    const auto known = elements_.find(place);
    return typed(known == elements_.end() ? Shadow{} : known->second,
                 machine_.memory()[access.target][index]);
  }

  void step() {
    const isa::Instruction& instruction = object_.code[machine_.position()];
    const Op op = instruction.op;
    std::array<Shadow, 3> operands;
    std::ranges::transform(instruction.sources, operands.begin(),
                           [&](const isa::Operand& source) { return shadow_of(source); });
    Shadow result;
    if (op == Op::Ld || op == Op::St) {
      result = accessed(instruction, operands);
    } else if (isa::has_meaning(op) || op == Op::Lut) {
      result = computed(instruction, operands);
    } else if (isa::is_conditional_branch(op) || op == Op::Assert) {
      const Shadow decision =
          combined(instruction, op == Op::Assert ? Op::Ne : isa::comparison_of(op), operands);
      if (decision.is_spoiled) report(decision);
    }
    machine_.step();
    if (!instruction.destination.is_register()) return;
    result.bits = machine_.read(instruction.destination);
    registers_[instruction.destination.register_index()] = result;
  }

  const isa::Object& object_;
  vm::Interpreter machine_;
  std::vector<Shadow> registers_;
  std::map<std::pair<uint32_t, uint32_t>, Shadow> elements_;  ///< Those stored to, by variable and index.
  std::optional<uint32_t> found_;
};

}  // namespace

OverflowWatch::OverflowWatch(const isa::Object& object) : object_(object) {
  unsigned narrowest = UINT32_MAX;
  const auto note = [&](Type type) {
    if (is_fixed_point(type)) narrowest = std::min(narrowest, width_of(type));
  };
  for (const isa::Variable& variable : object.variables) note(variable.type);
  for (const isa::NamedRegister& named : object.registers) note(named.type);
  for (const isa::Function& function : object.functions) note(function.result);
  for (const isa::Instruction& instruction : object.code) {
    if (instruction.op == Op::Qmul) narrowest = std::min<unsigned>(narrowest, instruction.destination.width);
  }
  if (narrowest == UINT32_MAX) return;
  for (const isa::Instruction& instruction : object.code)
    watched_.push_back(may_wrap(instruction.op) && instruction.destination.width >= narrowest);
}

bool OverflowWatch::overflows(const vm::Interpreter& machine) const {
  const isa::Instruction& instruction = object_.code[machine.position()];
  const Exact result = exact_result(instruction, machine, signed_value(machine, instruction.sources[0]),
                                    signed_value(machine, instruction.sources[1]));
  return result != isa::as_signed(static_cast<uint64_t>(result), instruction.destination.width);
}

std::optional<uint32_t> find_wrap(const isa::Object& object, vm::Interpreter machine) {
  return WrapFinder(object, std::move(machine)).run();
}

}  // namespace lutra::api
