#include "compiler/machine/operands.h"

#include <utility>

#include "compiler/machine/flow.h"
#include "compiler/machine/terms.h"
#include "isa/address.h"
#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

void name_element(Instruction& access, std::span<const Data> data) {
  const bool is_load = access.op == Op::Load;
  const Value address = access.operands.end()[-2], value = is_load ? access.results[0] : access.operands[0];
  const uint32_t object = isa::object_of(address.bits) - 1;
  if (!address.is_constant() || !access.operands.back().is(0) || object >= data.size()) return;
  const isa::Variable& variable = data[object].variable;
  const uint64_t offset = isa::offset_of(address.bits), size = value.width / 8;
  if (width_of(variable.type) != value.width || offset % size != 0 || offset / size >= variable.length)
    return;
  if (is_load ? data[object].may_be_unset : !isa::is_writable(variable.storage)) return;
  access.op = is_load ? Op::Ld : Op::St;
  access.target = object;
  access.operands = {Value::number(32, offset / size)};
  if (!is_load) access.operands.push_back(value);
}

/// Only if nothing else reads the wide values: the tracer may know more of those after the branch.
void narrow_comparison(const Terms& terms, Op op, Value& a, Value& b) {
  const Term term = terms.of(a);
  if (!term.is_extension() || (term.op == Op::Zext && isa::is_signed(op)) || terms.uses_of(a) > 1 ||
      terms.uses_of(b) > 1)
    return;
  if (const Value narrow = terms.before(term.op, b, term.a.width)) {
    a = term.a;
    b = narrow;
  }
}

}  // namespace

void choose_operands(Function& function, std::span<const Data> data) {
  const Terms terms(function);
  for (const uint32_t number : function.order) {
    Block& block = function.blocks[number];
    for (Instruction& instruction : std::exchange(block.code, {})) {
      Values& operands = instruction.operands;
      if (instruction.op == Op::Load || instruction.op == Op::Store) name_element(instruction, data);
      if (is_comparison(instruction.op)) narrow_comparison(terms, instruction.op, operands[0], operands[1]);
      if ((instruction.op == Op::Store || instruction.op == Op::Assert) && operands[0].is_constant()) {
        const Value held = function.new_register(operands[0].width);
        block.code.push_back({.op = Op::Mov,
                              .results = {held},
                              .operands = {std::exchange(operands[0], held)},
                              .place = instruction.place});
      }
      block.code.push_back(std::move(instruction));
    }
    if (block.edges.size() == 2)
      narrow_comparison(terms, block.condition.op, block.condition.a, block.condition.b);
  }
  remove_dead_code(function);
}

}  // namespace lutra::compiler
