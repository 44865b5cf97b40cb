#pragma once

#include <array>
#include <vector>

#include "vm/trace/forks.h"
#include "vm/trace/variables.h"

namespace lutra::vm {

/// How often control has come back to a bounded instruction in a row.
struct Count {
  uint32_t head = 0;
  uint32_t least = 0;  ///< On any of the paths that have met in this one.
  Value extra = 0;     ///< A word: how many more on the real one.
};

/// The machine's state on one way through the program's secret branches.
struct Path {
  /// The registers, and after them the fault: whether there is one, and the halves of its line.
  static constexpr unsigned kFaulted = 2 * isa::kRegisters;
  static constexpr unsigned kCells = kFaulted + 3;
  static constexpr uint8_t width_of(unsigned cell) {
    return cell < isa::kRegisters || cell == kFaulted ? 8 : 16;
  }
  static constexpr unsigned cell_of(const isa::Operand& reg) {
    return reg.value + (reg.width == 16 ? isa::kRegisters : 0);
  }

  /// The ranks of the calls in progress, then of where it stands. The lowest advances, and equals merge.
  std::vector<uint32_t> place;
  std::vector<uint32_t> calls;
  uint32_t next = 0;
  bool waiting = false;  ///< It has branched back to `next` from `from`.
  uint32_t from = 0;
  Forks::Tip tip = Forks::kFirstTip;
  bool followed = true;  ///< By the debugger.

  std::array<Value, kCells> cells = {};
  Pages pages;
  std::vector<Count> counts;  ///< Those that are not 0, by `head`.

  Value read(const isa::Operand& operand) const {
    return operand.kind == isa::Operand::Kind::Register ? cells[cell_of(operand)] : operand.value;
  }

  /// Records a fault on `line` if the byte `bad` is 1 and there was none before.
  void raise(Value bad, Value line_low, Value line_high, Graph& graph);
  /// Takes in a path that has reached the same place.
  void absorb(const Path& other, Forks& forks, Graph& graph);
  /// Whether all that is public about the two is equal.
  bool looks_like(const Path& other) const;
};

}  // namespace lutra::vm
