#include "runtime/sorted/evaluator.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/torus.h"
#include "runtime/sorted/extended_rotation.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::sorted {
namespace {

Lwe constant_coefficient(const Buffer<double>& ciphertext) {
  Lwe lwe(kWideRing.dimension() + 1);
  extract(kWideRing, ciphertext.data(), 0, lwe.data());
  std::ranges::transform(lwe, lwe.begin(), centred);
  return lwe;
}

}  // namespace

std::vector<Turns> Evaluator::switch_indexes(std::span<const NoisyLwe> indexes, unsigned bits) const {
  std::vector<Lwe> centred_in_box;
  for (const NoisyLwe& index : indexes) {
    if (!(index.noise <= noise_.index_limit(bits))) throw std::invalid_argument("an index is too noisy");
    centred_in_box.emplace_back(index.lwe).back() += scale_for(bits) / 2;
  }
  std::vector<Turns> turns;
  for (const std::vector<uint32_t>& small : key_.to_small_key(centred_in_box)) {
    const double budget = noise_.switch_budget(bits, indexes[turns.size()].noise);
    turns.push_back(companion_switch(small, kWideRing.degree, extension_for(bits), budget));
  }
  return turns;
}

NoisyLwe Evaluator::look_up(const Turns& index, std::span<const double> entries) const {
  return {constant_coefficient(rotate_sorted(key_.rotation(), index, entries)), noise_.rotation};
}

// The test polynomial is constant, and a coefficient changes its sign once the rotation carries it past the
// end. So X^(c box) times the result has unit / 2 in its constant coefficient if the index is at least c, and
// -unit / 2 if not: a step. Accumulator 0 has the steps of all the boxes.
std::vector<NoisyLwe> Evaluator::look_up_many(const Turns& index,
                                              std::span<const std::vector<uint8_t>> columns,
                                              double unit) const {
  const Buffer<double> steps = rotate_sorted(key_.rotation(), index, std::array{unit / 2});
  Buffer<double> sum(kWideRing.words());
  std::vector<NoisyLwe> results;
  for (const std::vector<uint8_t>& column : columns) {
    std::ranges::fill(sum, 0.0);
    double squared_heights = 0;
    for (size_t at = 1; at < column.size(); ++at) {
      const int height = column[at] - column[at - 1];
      if (height == 0) continue;
      kernels().add_rotated(kWideRing.degree, kWideRing.polynomials(), sum.data(), height, steps.data(),
                            at * kWideRing.degree / column.size(), sum.data());
      squared_heights += height * height;
    }
    sum[kWideRing.dimension()] += (column.front() + column.back()) * unit / 2;
    results.push_back({constant_coefficient(sum), noise_.sum_of_steps(squared_heights)});
  }
  return results;
}

}  // namespace lutra::runtime::sorted
