#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "vm/trace/tracer.h"

namespace lutra::vm {

/// Watches a tracer's steps, and refuses a loop that has no end in sight.
class LoopWatch {
 public:
  /// A loop with no public way out may come back to its head this often.
  static constexpr uint64_t kMostTurns = 4096;

  LoopWatch(const Job& job, Tracer& tracer);

  /// Throws `ProgramError`, or `Unbounded` if only secret data can end the loop.
  void note(const Tracer::Event& event);
  [[noreturn]] void refuse_long_run() const;

 private:
  /// A loop since control last entered it.
  struct Loop {
    std::vector<uint32_t> place, calls;
    uint32_t head = 0;
    uint32_t latch = 0;  ///< The last branch back to `head`.
    uint64_t turns = 0;
    uint64_t since = 0;  ///< The step from which a way out must have shown itself.
  };
  struct Walk {
    uint64_t lowest = UINT64_MAX, highest = 0;
  };

  void note_turn();
  bool has_public_exit(const Loop& loop) const;
  bool has_come_round();
  [[noreturn]] void refuse(const Loop& loop, uint64_t since) const;
  std::string note_at(uint32_t instruction, std::string_view message) const;

  const Job& job_;
  const std::vector<isa::Instruction>& code_;
  Tracer& tracer_;
  std::vector<Loop> loops_;  ///< Outermost first; some may have ended.

  // The steps at which these last happened.
  std::vector<uint64_t> decided_at_;  ///< By instruction.
  uint64_t decided_ = 0;              ///< Any public decision.
  uint64_t ran_down_ = 0;  ///< Something that cannot go on for ever: a bound, a counted `assert`, a walk.
  uint64_t on_secret_ = 0;
  uint32_t secret_branch_ = 0;
  std::vector<Walk> walks_;  ///< By instruction.

  // For Brent's method, the state at turn 1, 2, 4 and so on.
  std::vector<Path> kept_;
  uint64_t kept_at_ = 0, period_ = 1, turns_since_kept_ = 0;
  std::optional<Loop> outermost_;  ///< Of those that have turned since.
};

}  // namespace lutra::vm
