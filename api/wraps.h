#pragma once

#include <optional>
#include <vector>

#include "vm/interpreter.h"

/// Finds fixed-point arithmetic that wraps, and matters.
///
/// Registers have no types, so a value counts as fixed point if it comes from a variable, a register or a
/// function of such a type or from `qmul`, or is stored in such a variable. A wrap matters once the value is
/// read as a number that it should not be, and that reaches an output or a branch. So a sum that leaves the
/// range and comes back, a result that is thrown away, and bits that are masked, hashed or carried by hand
/// raise no warning.
namespace lutra::api {

/// The quick test that says whether `find_wrap` could find anything.
class OverflowWatch {
 public:
  explicit OverflowWatch(const isa::Object& object);

  /// Whether any instruction is watched.
  bool is_needed() const { return !watched_.empty(); }
  /// Whether the next instruction's result will not fit as a signed number.
  bool foresees(const vm::Interpreter& machine) const {
    return watched_[machine.position()] != 0 && overflows(machine);
  }

 private:
  bool overflows(const vm::Interpreter& machine) const;

  const isa::Object& object_;
  std::vector<uint8_t> watched_;  ///< By instruction.
};

/// Runs `machine` from its start, and gives the instruction where the first wrap that matters began.
std::optional<uint32_t> find_wrap(const isa::Object& object, vm::Interpreter machine);

}  // namespace lutra::api
