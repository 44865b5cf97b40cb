#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/instructions.h"

namespace lutra::vm {

/// Whether the next instruction may follow it, at once or when a call returns.
constexpr bool falls_through(isa::Op op) {
  return op != isa::Op::Jmp && op != isa::Op::Ret && op != isa::Op::Halt && op != isa::Op::Refuse;
}

/// The instructions from `head` to `last` from which control can come back to `head`.
class Turn {
 public:
  Turn(std::span<const isa::Instruction> code, uint32_t head, uint32_t last);
  bool has(uint32_t at) const {
    return at >= head_ && at - head_ < comes_back_.size() && comes_back_[at - head_];
  }

 private:
  uint32_t head_;
  std::vector<bool> comes_back_;
};

/// The order in which the paths of one call advance, so that those that can meet do. Instructions keep
/// their order; a path that branches back waits just after its loop's end, for the rest of that turn.
class Order {
 public:
  explicit Order(const isa::Object& object);

  uint32_t rank(uint32_t instruction) const { return ranks_[instruction]; }
  uint32_t waiting_rank(uint32_t head) const { return waiting_[head]; }
  bool is_head(uint32_t instruction) const { return waiting_[instruction] != 0; }
  /// The last instruction of the loop that starts at `head`.
  uint32_t last_of(uint32_t head) const;
  /// The same for the innermost loop around an instruction.
  std::optional<uint32_t> end_of_loop_at(uint32_t instruction) const {
    return ends_[instruction] == 0 ? std::nullopt : std::optional(ends_[instruction]);
  }

 private:
  std::vector<uint32_t> ranks_, waiting_, ends_;
};

}  // namespace lutra::vm
