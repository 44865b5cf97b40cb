#pragma once

#include <optional>

#include "sealed/bytecode.h"
#include "vm/job.h"

namespace lutra::sealed {

/// Runs bytecode in the clear, through the very interpreter that a server runs.
class Simulator {
 public:
  struct Run {
    vm::Memory variables;  ///< Those of the interface.
    /// The line of a fault, or `kUnfinished` if the cycles ran out.
    std::optional<uint32_t> fault;
    uint32_t cycles = 0;
  };

  explicit Simulator(const Bytecode& bytecode, uint32_t most_cycles = kMaxCycles);

  /// `inputs` are by variable of the interface.
  Run run(const vm::Memory& inputs) const;

 private:
  size_t variable_named(std::string_view name) const;

  isa::Object interpreter_;
  vm::Memory image_;  ///< By the interpreter's variables.
  size_t shared_;
  uint32_t most_cycles_;
};

/// The part of a program's variables that belongs to its interface.
vm::Memory shared_part(const isa::Object& object, const vm::Memory& variables);

}  // namespace lutra::sealed
