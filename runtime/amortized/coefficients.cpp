#include "runtime/amortized/coefficients.h"

#include <algorithm>
#include <stdexcept>

namespace lutra::runtime::amortized {
namespace {

unsigned checked_width(const LimbTable& table) {
  const unsigned bits = table.input_bits();
  if (bits == 0 || bits > kMessageBits) throw std::invalid_argument("a table's index does not fit a message");
  return bits;
}

}  // namespace

std::vector<Coefficient> share_coefficients(std::span<const TableJob> jobs) {
  std::array<std::vector<const TableJob*>, kMessageBits + 1> waiting;  // by width
  for (const TableJob& job : jobs) waiting[checked_width(*job.table)].push_back(&job);
  std::vector<Coefficient> coefficients;
  for (size_t placed = 0; placed < jobs.size(); placed += coefficients.back().size()) {
    Coefficient& coefficient = coefficients.emplace_back();
    for (unsigned width = kMessageBits, used = 0; width > 0; --width) {
      for (; used + width <= kMessageBits && !waiting[width].empty(); used += width) {
        coefficient.push_back({waiting[width].back(), used});
        waiting[width].pop_back();
      }
    }
  }
  return coefficients;
}

// Only a three-bit job can waste a bit, and only when no one-bit job is left to join it.
size_t count_coefficients(std::span<const TableUse> uses) {
  static_assert(kMessageBits == 4);
  std::array<size_t, kMessageBits + 1> jobs{};  // by width
  for (const TableUse& use : uses) jobs[checked_width(*use.table)] += use.jobs;
  const size_t narrow_bits = 2 * jobs[2] + jobs[1] - std::min(jobs[1], jobs[3]);
  return jobs[4] + jobs[3] + (narrow_bits + kMessageBits - 1) / kMessageBits;
}

Staircase staircase_of(const LimbTable::Output& output, unsigned offset) {
  constexpr int kCircle = 2 * kMessageValues;
  const auto height = [&](unsigned message) -> int {
    const uint8_t entry = output.entries[(message >> offset) % output.entries.size()];
    return output.digit ? lhe::digit_eighths(entry >> 1, entry & 1) * kCircle / 8 : entry;
  };
  Staircase staircase = {.start = height(0)};
  for (unsigned message = 1; message < kMessageValues; ++message) {
    const int rise = height(message) - height(message - 1);
    staircase.rises[message - 1] = (rise + kCircle + kCircle / 2) % kCircle - kCircle / 2;
  }
  return staircase;
}

}  // namespace lutra::runtime::amortized
