#include "vm/plan/plan.h"

#include "runtime/table_backend.h"

namespace lutra::vm {

Operand Plan::add(Step step, std::span<const Operand> inputs) {
  step.first_operand = operands.size();
  step.operand_count = inputs.size();
  step.result = slots.size();
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  if (step.kind == Step::Kind::Table) {
    for (const runtime::LimbTable::Output& output : tables[step.table]->outputs)
      slots.push_back(output.digit ? Form::Leaf : Form::Limb);
  } else {
    const Form form = step.makes_selectors()           ? Form::Selector
                      : step.kind == Step::Kind::Enter ? Form::Limb
                                                       : Form::Leaf;
    slots.insert(slots.end(), step.result_count(), form);
  }
  steps.push_back(step);
  return {step.result};
}

}  // namespace lutra::vm
