#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vm/trace/counters.h"

namespace lutra::vm {

/// A loop that reads along an array, and whose turns move its *cursor* by different amounts: in an inner
/// loop, as over a word, or on some branches only, as over an escape.
struct Scan {
  uint32_t head = 0, last = 0;
  Registers cursors;            ///< The first has the place at the head. Inner loops may work on copies.
  std::vector<uint32_t> steps;  ///< The instructions that move it, in order.
  bool is_rising = true;
  Counter start;  ///< For aligning a secret start. Its step is 0 if that is not possible.
};

class Scans {
 public:
  explicit Scans(std::span<const LoopCode> loops);

  bool empty() const { return all_.empty(); }
  /// The one whose head this is, or null.
  Scan* at(uint32_t head) {
    return head < numbers_.size() && numbers_[head] != 0 ? &all_[numbers_[head] - 1] : nullptr;
  }

 private:
  std::vector<Scan> all_;
  std::vector<uint32_t> numbers_;  ///< By head, from 1.
};

}  // namespace lutra::vm
