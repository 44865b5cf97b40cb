#pragma once

#include <vector>

#include "sealed/bytecode.h"
#include "vm/job.h"

namespace lutra::sealed {

/// Bytecode as the interpreter's secret inputs, padded to its class: what is encrypted.
struct Image {
  /// Their names are the interpreter's, and their shapes depend on the class alone.
  explicit Image(SizeClass size_class);

  /// Each variable's elements.
  vm::Memory elements_of(const Bytecode& bytecode) const;
  /// The same, placed by `layout`.
  std::vector<uint8_t> bytes_of(const Bytecode& bytecode) const;

  std::vector<isa::Variable> variables;
  vm::Layout layout;
};

}  // namespace lutra::sealed
