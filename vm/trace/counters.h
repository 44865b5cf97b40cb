#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vm/trace/loop_code.h"
#include "vm/trace/ranges.h"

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

/// A counter's possible values, in the direction of its steps.
struct Starts {
  Starts(const Counter& counter, const Facts& facts) : is_rising(counter.step > 0) {
    const Interval as_unsigned = interval_of(facts, false), as_signed = interval_of(facts, true);
    is_signed = as_signed.last - as_signed.first < as_unsigned.last - as_unsigned.first;
    const Interval all = is_signed ? as_signed : as_unsigned;
    first = static_cast<uint64_t>(is_rising ? all.first : all.last) & isa::all_ones(counter.reg.width);
    turns = (all.last - all.first) / (is_rising ? counter.step : -Integer{counter.step});
  }

  /// The comparison of a start with a turn's value that says that the turn runs.
  isa::Op has_begun() const {
    return is_signed ? (is_rising ? isa::Op::Slte : isa::Op::Sgte)
                     : (is_rising ? isa::Op::Lte : isa::Op::Gte);
  }

  bool is_rising, is_signed;
  uint64_t first;
  Integer turns;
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
