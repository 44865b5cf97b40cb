#include "vm/plan/plan.h"

#include <bit>

#include "runtime/table_backend.h"
#include "vm/overloaded.h"

namespace lutra::vm {

double Step::noise() const {
  if (const auto* refresh = as<step::Refresh>()) return refresh->noise;
  if (const auto* lift = as<step::Lift>()) return lift->noise;
  return 0;
}

Turned Plan::add(const Operation& operation, std::span<const Turned> inputs, uint32_t line) {
  Step step{operation, line, static_cast<uint32_t>(operands.size()), static_cast<uint32_t>(inputs.size()),
            static_cast<uint32_t>(slots.size())};
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  const auto add_selectors = [&](uint8_t bits) {
    slots.insert(slots.end(), std::popcount(bits), Form::Selector);
  };
  std::visit(Overloaded{[&](step::Expand expand) { add_selectors(expand.bits); },
                        [&](step::Refresh refresh) { add_selectors(refresh.bits); },
                        [&](step::Enter) { slots.push_back(Form::Limb); },
                        [&](step::Table table) {
                          for (const runtime::LimbTable::Output& output : tables[table.table]->outputs)
                            slots.push_back(output.digit ? Form::Leaf : Form::Limb);
                        },
                        [&](auto) { slots.push_back(Form::Leaf); }},
             operation);
  step.result_count = slots.size() - step.result;
  steps.push_back(step);
  return {step.result};
}

}  // namespace lutra::vm
