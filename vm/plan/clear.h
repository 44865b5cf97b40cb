#pragma once

#include <cstdint>
#include <vector>

#include "vm/plan/plan.h"

namespace lutra::vm {

/// Runs plans on the messages alone, coefficient by coefficient, so that they can be checked with no keys.
/// It throws `std::logic_error` where a plan reads a coefficient that holds no digit.
class ClearExecutor {
 public:
  /// What a slot holds, in units of 2^-16 on the torus.
  using Message = std::array<uint16_t, kDegree>;

  /// One record's bytes from each input file.
  explicit ClearExecutor(std::vector<std::vector<uint8_t>> sources) : sources_(std::move(sources)) {}

  /// Returns the first `bytes` of the plan's pages, of which those that no value covers mean nothing.
  std::vector<uint8_t> run(const Plan& plan, size_t bytes = 0);

 private:
  std::vector<std::vector<uint8_t>> sources_;
  std::vector<Message> carried_;
};

}  // namespace lutra::vm
