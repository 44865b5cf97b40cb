#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/instructions.h"

namespace lutra::vm {

/// The bounds that hold in a run: a program's own, and its default where the check has found that needed.
class Bounds {
 public:
  /// `object` must outlive this.
  explicit Bounds(const isa::Object& object) : object_(&object) {}

  /// How often in a row control may come back to `head`.
  std::optional<uint32_t> of_loop(uint32_t head) const {
    const std::optional<uint32_t>& own = object_->code[head].bound;
    return own || loops_.empty() || !loops_[head] ? own : object_->default_bound;
  }

  /// How many calls to `entry` may be nested in one. A `.bound` that starts a loop is the loop's alone.
  std::optional<uint32_t> of_recursion(uint32_t entry) {
    if (entry == object_->code.size()) return std::nullopt;
    if (!recursions_.empty() && recursions_[entry]) return object_->default_bound;
    if (!object_->code[entry].bound) return std::nullopt;
    if (heads_.empty()) heads_ = isa::loop_heads(object_->code);
    return heads_[entry] ? std::nullopt : object_->code[entry].bound;
  }

  /// Whether one more call to `entry` would pass its bound, with `calls` in progress.
  bool forbids_call(uint32_t entry, std::span<const uint32_t> calls) {
    const std::optional<uint32_t> bound = of_recursion(entry);
    return bound && std::ranges::count_if(
                        calls, [&](uint32_t call) { return object_->code[call].target == entry; }) > *bound;
  }

  /// In a scan a count of turns is secret, and such a count has 16 bits.
  bool allows_scans() const { return allows_scans_ && object_->default_bound <= UINT16_MAX; }

  void forbid_scans() { allows_scans_ = false; }
  void give_default_to_loop(uint32_t head) { mark(loops_, head); }
  void give_default_to_recursion(uint32_t entry) { mark(recursions_, entry); }

 private:
  void mark(std::vector<bool>& marks, uint32_t instruction) const {
    marks.resize(object_->code.size());
    marks[instruction] = true;
  }

  const isa::Object* object_;
  std::vector<bool> loops_, recursions_;  ///< By instruction; empty while none has the default.
  std::vector<bool> heads_;               ///< Once needed.
  bool allows_scans_ = true;
};

}  // namespace lutra::vm
