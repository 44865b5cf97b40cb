#include "runtime/kernels/workspace.h"

#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "runtime/kernels/kernels.h"

namespace lutra::runtime {
namespace {

constexpr unsigned kMaxLanes = 8;

/// Writes w, w^2 and w^3 for w = roots[angle], as six doubles that are `gap` apart.
void write_powers(const Buffer<double>& roots, size_t angle, double* out, size_t gap) {
  for (size_t power = 1; power <= 3; ++power) {
    const size_t root = 2 * angle * power % roots.size();
    out[(2 * power - 2) * gap] = roots[root];
    out[(2 * power - 1) * gap] = roots[root + 1];
  }
}

}  // namespace

Twiddles::Twiddles(unsigned ring_degree, unsigned lanes)
    : degree(ring_degree),
      of_block(6 * degree / 4),
      sixteens(6 * degree / 8),
      fours(6 * degree / 8),
      roots(4 * degree) {
  for (size_t t = 0; t < 2 * degree; ++t) {
    const long double angle = std::numbers::pi_v<long double> * t / degree;
    roots[2 * t] = static_cast<double>(std::cos(angle));
    roots[2 * t + 1] = static_cast<double>(std::sin(angle));
  }
  std::vector<uint32_t> angles = {degree / 4, degree / 4 + degree};  // the two halves
  for (unsigned points = degree / 4; points > 1;) {
    const unsigned radix = std::countr_zero(points) % 2 == 1 ? 2 : 4;
    std::vector<uint32_t> children;
    for (size_t block = 0; block < angles.size(); ++block) {
      const unsigned angle = angles[block] / radix;
      write_powers(roots, angle, &of_block[6 * (angles.size() + block)], 1);
      const auto fill_lanes = [&](Buffer<double>& table, size_t count) {
        for (size_t i = block * count; i < (block + 1) * count; ++i) {
          write_powers(roots, angle, &table[i / lanes * 6 * lanes + i % lanes], lanes);
        }
      };
      if (points == 16) fill_lanes(sixteens, 4);
      if (points == 4) fill_lanes(fours, 1);
      for (unsigned q = 0; q < radix; ++q) children.push_back(angle + q * 2 * degree / radix);
    }
    if (points == 4) fourth_powers = angles;
    angles = std::move(children);
    points /= radix;
  }
}

const Twiddles& twiddles_for(unsigned degree, unsigned lanes) {
  if (degree < kMinDegree || degree > kMaxDegree || !std::has_single_bit(degree)) {
    throw std::invalid_argument("no transform for this ring degree");
  }
  struct Entry {
    std::once_flag made;
    std::optional<Twiddles> twiddles;
  };
  static std::array<std::array<Entry, std::bit_width(kMaxLanes)>, std::bit_width(kMaxDegree)> entries;
  Entry& entry = entries[std::countr_zero(degree)][std::countr_zero(lanes)];
  std::call_once(entry.made, [&] { entry.twiddles.emplace(degree, lanes); });
  return *entry.twiddles;
}

double* kernel_scratch(size_t doubles) {
  thread_local Buffer<double> scratch;
  // A whole huge page is contiguous in the physically indexed L2 cache, so its lines do not collide.
  if (scratch.size() < doubles) scratch = Buffer<double>(std::max(doubles, kHugePage / sizeof(double)));
  return scratch.data();
}

}  // namespace lutra::runtime
