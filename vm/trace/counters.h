#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/object.h"
#include "vm/trace/order.h"

namespace lutra::vm {

/// A register that every turn of a loop steps by one power of two, and that names a place in memory. This is
/// read from the code's order alone, so it may be wrong: it only says where a secret start is worth aligning.
struct Counter {
  isa::Operand reg;
  int64_t step = 0;
  uint32_t head = 0;
  /// Where a turn begins: just after the test of the counter, if the loop opens with one.
  uint32_t gate = 0;
  std::vector<isa::Operand> companions;  ///< The other registers that every turn steps.
  std::vector<isa::Operand> givens;      ///< Those that the loop reads, and does not make from the counter.
  bool stores_elsewhere = false;         ///< It calls, or stores at a place that the counter does not name.
  bool is_given_up = false;
};

class Counters {
 public:
  Counters(const isa::Object& object, const Order& order);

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
