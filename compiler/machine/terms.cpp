#include "compiler/machine/terms.h"

#include "isa/instructions.h"

namespace lutra::compiler {

Term term_of(const Instruction& instruction) {
  const auto operand = [&](size_t k) {
    return k < instruction.operands.size() ? instruction.operands[k] : Value{};
  };
  return {instruction.op, instruction.results[0].width, operand(0), operand(1), operand(2)};
}

bool is_comparison(Op op) { return isa::family_of(op) == isa::Family::Comparison; }

Terms::Terms(Function& function) : terms_(function.register_count), uses_(function.register_count) {
  for (const uint32_t block : function.order) {
    for (const Instruction& instruction : function.blocks[block].code) {
      if (instruction.is_pure()) define(instruction.results[0], term_of(instruction));
    }
    function.blocks[block].each_operand([&](Value value) { add_uses(value, 1); });
  }
}

void Terms::define(Value value, const Term& term) {
  if (value.bits >= terms_.size()) terms_.resize(value.bits + 1);
  terms_[value.bits] = term;
}

void Terms::add_uses(Value value, uint32_t count) {
  if (!value.is_register()) return;
  if (value.bits >= uses_.size()) uses_.resize(value.bits + 1);
  uses_[value.bits] += count;
}

bool Terms::is_flag(Value value, int depth) const {
  if (value.is_constant()) return value.bits <= 1;
  const Term term = of(value);
  if (depth == 0) return false;
  switch (term.op) {
    case Op::Zext:
    case Op::Trunc:
      return is_flag(term.a, depth - 1);
    case Op::And:
      return is_flag(term.b, depth - 1) || is_flag(term.a, depth - 1);
    case Op::Or:
    case Op::Xor:
      return is_flag(term.b, depth - 1) && is_flag(term.a, depth - 1);
    default:
      return is_comparison(term.op);
  }
}

Value Terms::before(Op extension, Value value, unsigned width) const {
  if (value.is_constant()) {
    const Value low = Value::number(width, value.bits);
    return value.is(extension == Op::Sext ? isa::as_signed(low.bits, width) : low.bits) ? low : Value{};
  }
  const Term term = of(value);
  return term.op == extension && term.a.width == width ? term.a : Value{};
}

}  // namespace lutra::compiler
