#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vm/trace/loop_code.h"

namespace lutra::vm {

/// A register that every turn of a loop steps by one power of two, and that names a place in memory.
struct Counter {
  isa::Operand reg;
  int64_t step = 0;
  uint32_t head = 0;
  /// Where a turn begins: just after the test of the counter, if the loop opens with one.
  uint32_t gate = 0;
  Registers companions;           ///< The other registers that every turn steps.
  Registers givens;               ///< Those that the loop reads, and does not make from the counter.
  bool stores_elsewhere = false;  ///< It calls, or stores at a place that the counter does not name.
  bool is_given_up = false;
};

class Counters {
 public:
  explicit Counters(std::span<const LoopCode> loops);

  /// Those whose gate is this instruction.
  std::span<Counter> at(uint32_t gate) {
    return gate + 1 < firsts_.size()
               ? std::span(all_).subspan(firsts_[gate], firsts_[gate + 1] - firsts_[gate])
               : std::span<Counter>();
  }

 private:
  std::vector<Counter> all_;      ///< By gate.
  std::vector<uint32_t> firsts_;  ///< By instruction: how many have an earlier gate.
};

}  // namespace lutra::vm
