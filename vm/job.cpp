#include "vm/job.h"

namespace lutra::vm {

Layout fresh_layout(const isa::Object& object) {
  Layout layout;
  for (uint32_t index = 0; index < object.variables.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    if (!isa::is_secret_input(variable.storage)) continue;
    const uint32_t bytes = variable.length * (isa::width_of(variable.type) / 8);
    layout.placements.push_back(
        {index, 0, variable.length, static_cast<uint32_t>(next_place(layout.bytes, bytes))});
    layout.bytes = layout.placements.back().byte + bytes;
  }
  return layout;
}

}  // namespace lutra::vm
