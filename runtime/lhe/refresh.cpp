#include "runtime/lhe/refresh.h"

#include <algorithm>
#include <atomic>

#include "runtime/core/modulus_switch.h"
#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"
#include "runtime/core/two_cores.h"

namespace lutra::runtime::lhe {
namespace {

/// Half the weight of each level of a selector.
std::array<double, kSelectorLevels> half_weights(const Parameters& parameters) {
  std::array<double, kSelectorLevels> halves;
  for (unsigned level = 0; level < kSelectorLevels; ++level) {
    halves[level] = to_real(parameters.selector.weight(level) / 2);
  }
  return halves;
}

/// The digits as LWE ciphertexts under the small key.
const uint32_t* to_small_key(const PreparedKeys& keys, std::span<const Refresh> batch, Leaf& spare) {
  thread_local Scratch<double> large_scratch;
  thread_local Scratch<uint32_t> small_scratch;
  double* large = large_scratch.get(batch.size() * (kRing.dimension() + 1));
  uint32_t* small = small_scratch.get(batch.size() * (keys.parameters.small_dimension + 1));
  for (size_t i = 0; i < batch.size(); ++i) {
    add(spare, {&batch[i].digit, 1});
    extract(kRing, spare.coefficients.data(), 0, large + i * (kRing.dimension() + 1));
  }
  keys.key_switch.apply(large, small, batch.size());
  return small;
}

/// X^-turn times the table, which repeats minus half of each weight. A phase past 1/2 negates that.
void start_accumulator(const Parameters& parameters, unsigned turn, Leaf& accumulator) {
  const auto halves = half_weights(parameters);
  std::fill_n(accumulator.coefficients.begin(), kRing.dimension(), 0.0);
  for (unsigned j = 0; j < kDegree; ++j) {
    const double half = halves[j % kSelectorLevels];
    accumulator.coefficients[kRing.dimension() + j] = ((j + turn) & kDegree) != 0 ? half : -half;
  }
}

}  // namespace

void rotate_digits(const PreparedKeys& keys, std::span<const Refresh> batch, bool on_two_cores,
                   Leaf* accumulators) {
  thread_local Scratch<uint32_t> scratch;
  const unsigned bits = keys.parameters.small_dimension;
  uint32_t* turns = scratch.get(batch.size() * bits);
  const uint32_t* small = to_small_key(keys, batch, accumulators[0]);
  for (size_t i = 0; i < batch.size(); ++i) {
    const unsigned turn = switch_modulus({small + i * (bits + 1), bits + 1}, kDegree, kSelectorLevels,
                                         turns + i * bits, keys.parameters.small_distribution());
    start_accumulator(keys.parameters, turn, accumulators[i]);
  }
  const Rotation rotation = {keys.rotation.shape(),
                             keys.rotation[0],
                             bits,
                             turns,
                             accumulators->coefficients.data(),
                             static_cast<unsigned>(batch.size())};
  on_two_cores ? blind_rotate_on_two_cores(rotation) : kernels().blind_rotate(rotation);

  // A quarter turn on, the sign changes at the low bit's edges instead of the high bit's.
  const auto halves = half_weights(keys.parameters);
  for (Leaf& accumulator : std::span(accumulators, batch.size())) {
    for (unsigned level = 0; level < kSelectorLevels; ++level) {
      accumulator.coefficients[kRing.dimension() + level] += halves[level];
      accumulator.coefficients[kRing.dimension() + kDegree / 2 + level] += halves[level];
    }
  }
}

// One trace serves both bits: it keeps their two coefficients, at half their size, and a split parts them.
void fill_selectors(const PreparedKeys& keys, const Leaf& accumulator, const Refresh& refresh, unsigned first,
                    unsigned count) {
  thread_local Scratch<Leaf> scratch;
  Leaf* levels = scratch.get(kSelectorLevels + 1);
  Leaf& low = levels[kSelectorLevels];
  for (unsigned i = 0; i < count; ++i) {
    kernels().add_rotated(kDegree, kPolynomials, nullptr, 0.5, accumulator.coefficients.data(),
                          (2 * kDegree - first - i) % (2 * kDegree), levels[i].coefficients.data());
  }
  keys.trace.trace(levels->coefficients.data(), count, 2);
  for (unsigned i = 0; i < count; ++i) {
    keys.trace.split(1, levels[i].coefficients.data(), low.coefficients.data());
    if (refresh.high) keys.fill(*refresh.high, first + i, levels[i]);
    if (refresh.low) keys.fill(*refresh.low, first + i, low);
  }
}

namespace {

void fill_on_two_cores(const PreparedKeys& keys, const Leaf* accumulators, std::span<const Refresh> batch) {
  constexpr unsigned kShare = kSelectorLevels / 2;
  std::atomic<unsigned> next = 0;
  const auto take_shares = [&] {
    for (unsigned share = next++; share < 2 * batch.size(); share = next++) {
      fill_selectors(keys, accumulators[share / 2], batch[share / 2], share % 2 * kShare, kShare);
    }
  };
  with_helper(take_shares, take_shares);
}

void refresh_all(const PreparedKeys& keys, std::span<const Refresh> batch, bool on_two_cores) {
  thread_local Scratch<Leaf> scratch;
  Leaf* accumulators = scratch.get(Evaluator::kMaxBatch);
  for (size_t done = 0; done < batch.size(); done += Evaluator::kMaxBatch) {
    const auto part = batch.subspan(done, std::min(Evaluator::kMaxBatch, batch.size() - done));
    rotate_digits(keys, part, on_two_cores, accumulators);
    if (on_two_cores) {
      fill_on_two_cores(keys, accumulators, part);
    } else {
      for (size_t i = 0; i < part.size(); ++i)
        fill_selectors(keys, accumulators[i], part[i], 0, kSelectorLevels);
    }
  }
}

}  // namespace

void Evaluator::refresh(std::span<const Refresh> batch) const { refresh_all(*keys_, batch, false); }

void Evaluator::refresh_on_two_cores(std::span<const Refresh> batch) const {
  refresh_all(*keys_, batch, true);
}

}  // namespace lutra::runtime::lhe
