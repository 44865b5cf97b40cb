#pragma once

#include <string>
#include <vector>

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// The named registers of one function. Values that are never needed at once share one, so that an edge
/// seldom has to move any, and a C variable's values keep to registers of its name.
struct Allocation {
  struct Home {
    std::string name;  ///< Not unique.
    uint8_t width = 0;
  };
  std::vector<Home> homes;
  std::vector<uint32_t> home_of;  ///< For each register in use.
};

Allocation allocate_registers(Function& function);

}  // namespace lutra::compiler
