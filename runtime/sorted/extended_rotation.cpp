#include "runtime/sorted/extended_rotation.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/two_cores.h"

namespace lutra::runtime::sorted {
namespace {

/// The key's bits by the trailing zeros of their turns, and then by their turns modulo eta. Equal ones give
/// each core the same stretch, so its accumulators stay in its cache.
std::vector<size_t> sorted_bits(const Turns& turns) {
  std::vector<size_t> bits(turns.masks.size());
  std::iota(bits.begin(), bits.end(), 0);
  std::ranges::sort(bits, {}, [&](size_t bit) {
    return std::tuple(spacing_of(turns.masks[bit], turns.extension), turns.masks[bit] % turns.extension, bit);
  });
  return bits;
}

}  // namespace

ExtendedAccumulator::ExtendedAccumulator(const Matrices& key, const Turns& turns,
                                         std::span<const double> entries)
    : key_(key),
      ring_{key.shape().outputs - 1, key.shape().degree},
      extension_(turns.extension),
      memory_(2 * extension_ * ring_.words()) {
  const size_t length = size_t{extension_} * ring_.degree;
  const unsigned box_shift = std::countr_zero(length / entries.size());
  for (size_t i = 0; i < extension_; ++i) {
    double* accumulator = accumulators_.emplace_back(&memory_[2 * i * ring_.words()]);
    spares_.push_back(accumulator + ring_.words());
    double* body = std::fill_n(accumulator, ring_.dimension(), 0.0);
    for (size_t j = 0; j < ring_.degree; ++j) {
      const size_t at = i + j * extension_ + turns.body;
      const double entry = entries[(at & (length - 1)) >> box_shift];
      body[j] = (at & length) == 0 ? entry : -entry;
    }
  }
}

// Rotating the whole by x makes accumulator i from j = (i - x) mod eta, times X^((x + j - i) / eta).
void ExtendedAccumulator::cmux(size_t bit, uint32_t turn, unsigned index, double* out) const {
  thread_local Scratch<double> scratch;
  double* difference = scratch.get(ring_.words());
  const unsigned source = (index - turn) % extension_;
  const double* own = accumulators_[index];
  kernels().add_rotated(ring_.degree, ring_.polynomials(), own, -1, accumulators_[source],
                        (turn + source - index) / extension_ % (2 * ring_.degree), difference);
  if (out != own) std::copy_n(own, ring_.words(), out);
  kernels().product_add(key_.shape(), key_[bit], difference, 0, -1, out);
}

// The accumulators form cycles, in which each reads the next. A core walks a stretch of them and updates them
// in place. The head of a stretch or of a cycle is still to be read, so its new value goes to a spare.
void ExtendedAccumulator::step(size_t bit, uint32_t turn, unsigned spacing) {
  const unsigned cycles = spacing_of(turn, extension_);
  const size_t cycle_length = extension_ / cycles;
  order_.clear();
  for (unsigned start = 0; start < cycles; start += spacing) {
    for (unsigned i = 0; i < cycle_length; ++i) order_.push_back((start - i * turn) % extension_);
  }
  const size_t cores = tbb::this_task_arena::max_concurrency();
  const size_t stretch = (order_.size() + cores - 1) / cores;
  const auto is_head = [&](size_t at) {
    return order_.size() > 1 && (at % stretch == 0 || at % cycle_length == 0);
  };
  const auto out_of = [&](size_t at) {
    return is_head(at) ? spares_[order_[at]] : accumulators_[order_[at]];
  };
  parallel_ranges((order_.size() + stretch - 1) / stretch, [&](size_t first, size_t last) {
    for (size_t at = first * stretch; at < std::min(last * stretch, order_.size()); ++at) {
      cmux(bit, turn, order_[at], out_of(at));
    }
  });
  for (size_t at = 0; at < order_.size(); ++at) {
    if (is_head(at)) std::swap(accumulators_[order_[at]], spares_[order_[at]]);
  }
}

void ExtendedAccumulator::rotate_first(const Turns& turns) {
  std::vector<uint32_t> narrow = turns.masks;
  for (uint32_t& turn : narrow) turn /= extension_;
  blind_rotate_on_two_cores(
      {key_.shape(), key_[0], static_cast<unsigned>(narrow.size()), narrow.data(), accumulators_[0]});
}

Buffer<double> rotate_sorted(const Matrices& key, const Turns& turns, std::span<const double> entries) {
  ExtendedAccumulator accumulator(key, turns, entries);
  if (cmuxes_of(turns) == turns.masks.size()) {
    accumulator.rotate_first(turns);
  } else {
    for (const size_t bit : sorted_bits(turns)) {
      accumulator.step(bit, turns.masks[bit], spacing_of(turns.masks[bit], turns.extension));
    }
  }
  Buffer<double> result(accumulator.first().size());
  std::ranges::copy(accumulator.first(), result.begin());
  return result;
}

size_t cmuxes_of(const Turns& turns) {
  size_t count = 0;
  for (const uint32_t turn : turns.masks) count += turns.extension / spacing_of(turn, turns.extension);
  return count;
}

}  // namespace lutra::runtime::sorted
