#pragma once

#include <cstdint>
#include <limits>
#include <map>

#include "lutra/backend.h"

namespace lutra::vm {

struct Work {
  uint64_t blind_rotations = 0;
  uint64_t cmuxes = 0;
  double seconds = 0;

  void add(const Work& other, uint64_t times = 1);
};

/// What a run did, or would do.
struct Report {
  Work total;
  double planning_seconds = 0;                                     ///< Part of `total.seconds`.
  double log2_failure = -std::numeric_limits<double>::infinity();  ///< Of any wrong bit in the whole run.
  std::map<Backend, uint64_t> nodes;
  uint64_t conversions = 0;  ///< The blind rotations of `total` that only bring a digit into a table backend.
  std::map<uint32_t, Work> lines;  ///< By `Location::main_line`; line 0 is packing.

  /// Adds `times` runs of `other`.
  void add(const Report& other, uint64_t times = 1);
  /// Adds the chance of one more way to fail.
  void risk(double log2_probability);
};

}  // namespace lutra::vm
