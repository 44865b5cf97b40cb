#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/object.h"
#include "vm/trace/order.h"

namespace lutra::vm {

using Registers = std::vector<isa::Operand>;

inline bool has(const Registers& registers, const isa::Operand& reg) {
  return std::ranges::find(registers, reg) != registers.end();
}

/// Whether the instruction reads one of them, other than as the value that it stores.
bool works_on(const isa::Instruction& instruction, const Registers& registers);

/// A loop's instructions, read in their order alone. So what it says of steps may be wrong, and serves only
/// to choose how the loop is traced.
class LoopCode {
 public:
  /// Those that are short enough for a search of them all to be linear in the code, by head.
  static std::vector<LoopCode> all_in(const isa::Object& object, const Order& order);

  LoopCode(std::span<const isa::Instruction> code, uint32_t head, uint32_t last);

  uint32_t head() const { return head_; }
  uint32_t last() const { return last_; }
  /// The instructions from which control can come back to the head.
  const std::vector<uint32_t>& turn() const { return turn_list_; }
  bool has(uint32_t at) const { return turn_.has(at); }
  const isa::Instruction& operator[](uint32_t at) const { return code_[at]; }

  struct Step {
    isa::Operand from;
    int64_t by = 0;
  };
  /// If the instruction writes a register plus a constant, directly or by way of a copy.
  std::optional<Step> step_at(uint32_t at) const;
  /// What it adds to its own destination, or 0.
  int64_t own_step_at(uint32_t at) const;
  bool is_only_write(uint32_t write) const;
  bool is_once_a_turn(uint32_t instruction) const;
  /// Whether it is a branch that has just one side in the turn.
  bool is_exit(uint32_t at) const;

 private:
  std::span<const isa::Instruction> code_;
  uint32_t head_, last_;
  Turn turn_;
  std::vector<uint32_t> turn_list_;
};

}  // namespace lutra::vm
