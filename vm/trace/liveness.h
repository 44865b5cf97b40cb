#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/object.h"

namespace lutra::vm {

/// Which registers may still be read. A register's answer is worked out when it is first asked for, in time
/// that follows the stretch of code where it is live.
class Liveness {
 public:
  explicit Liveness(const isa::Object& object) : object_(object) {}

  /// Before instruction `next`, with `calls` in progress. Once false, it stays so until the register is
  /// written.
  bool is_live(uint32_t reg, uint32_t next, std::span<const uint32_t> calls);

 private:
  void index_code();
  std::vector<uint32_t> find_edges(uint32_t reg);
  bool is_read_from(uint32_t reg, uint32_t instruction);

  const isa::Object& object_;
  std::vector<std::vector<uint32_t>> readers_;  ///< By register.
  std::vector<std::vector<uint32_t>> jumpers_;  ///< By instruction: the branches and calls to it.
  std::vector<uint32_t> seen_;                  ///< By instruction: 1 + the last register found live there.
  /// By register: the instructions at which it becomes live, and dead again, in turn.
  std::vector<std::optional<std::vector<uint32_t>>> edges_;
};

}  // namespace lutra::vm
