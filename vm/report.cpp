#include "vm/report.h"

#include <algorithm>
#include <cmath>

namespace lutra::vm {

void Work::add(const Work& other, uint64_t times) {
  blind_rotations += times * other.blind_rotations;
  cmuxes += times * other.cmuxes;
  seconds += static_cast<double>(times) * other.seconds;
}

void Report::add(const Report& other, uint64_t times) {
  total.add(other.total, times);
  conversions += times * other.conversions;
  planning_seconds += other.planning_seconds;
  risk(other.log2_failure + std::log2(times));
  for (const auto& [backend, count] : other.nodes) nodes[backend] += times * count;
  for (const auto& [line, work] : other.lines) lines[line].add(work, times);
}

void Report::risk(double log2_probability) {
  const double low = std::min(log2_failure, log2_probability);
  const double high = std::max(log2_failure, log2_probability);
  log2_failure = std::isinf(low) ? high : high + std::log2(1 + std::exp2(low - high));
}

}  // namespace lutra::vm
