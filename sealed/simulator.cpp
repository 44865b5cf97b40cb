#include "sealed/simulator.h"

#include <algorithm>

#include "sealed/image.h"
#include "sealed/interpreter.h"
#include "vm/interpreter.h"

namespace lutra::sealed {

Simulator::Simulator(const Bytecode& bytecode, uint32_t most_cycles)
    : interpreter_(make_interpreter(bytecode.interface, {bytecode.size_class, Mode::Count, most_cycles})),
      image_(interpreter_.variables.size()),
      shared_(bytecode.interface.size()),
      most_cycles_(most_cycles) {
  const Image image(bytecode.size_class);
  vm::Memory elements = image.elements_of(bytecode);
  for (size_t index = 0; index < elements.size(); ++index) {
    const size_t variable = variable_named(image.variables[index].name);
    if (variable < image_.size()) image_[variable] = std::move(elements[index]);
  }
}

size_t Simulator::variable_named(std::string_view name) const {
  return std::ranges::find(interpreter_.variables, name, &isa::Variable::name) -
         interpreter_.variables.begin();
}

Simulator::Run Simulator::run(const vm::Memory& inputs) const {
  vm::Memory memory = image_;
  std::ranges::copy(inputs, memory.begin());
  vm::Interpreter machine(interpreter_, std::move(memory));
  machine.run(UINT64_MAX);
  const vm::Memory& after = machine.memory();
  const std::vector<uint64_t>& status = after[variable_named(kStatusName)];
  const std::vector<uint64_t>& left = after[variable_named(".left")];
  Run run = {.variables = {after.begin(), after.begin() + shared_},
             .cycles = most_cycles_ - static_cast<uint32_t>(left[0] | left[1] << 16)};
  if (status[0] != 0) run.fault = status[1] | status[2] << 16;
  return run;
}

vm::Memory shared_part(const isa::Object& object, const vm::Memory& variables) {
  vm::Memory part;
  for (size_t index = 0; index < variables.size(); ++index) {
    if (is_in_interface(object.variables[index].storage)) part.push_back(variables[index]);
  }
  return part;
}

}  // namespace lutra::sealed
