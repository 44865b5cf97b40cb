#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>

#include "runtime/toolkit/integer_evaluator.h"

namespace lutra::runtime::toolkit {

/// After one call that warms the caches.
inline double median_ms(unsigned runs, const std::function<void()>& work) {
  work();
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[runs / 2];
}

inline double mean_square(std::span<const double> errors) {
  return std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / errors.size();
}

/// The variance that one CMux adds, on average over `ones`, which must be selectors of 1.
inline double measure_cmux(const GlweKey& key, std::span<const Ggsw> ones) {
  double sum = 0;
  for (const Ggsw& selector : ones) {
    const Buffer<double> zero = encrypt_leaf(key, 0x1p-60, {});
    Buffer<double> product(zero.size());
    std::ranges::fill(product, 0.0);
    kernels().product_add(selector.shape, selector.matrix.data(), zero.data(), 0, 1, product.data());
    sum += mean_square(key.phase(product));
  }
  return sum / ones.size();
}

/// An integer whose masked bits are all 1: the top bit of each rotation, and no other.
inline unsigned all_masked_ones(const IntegerShapes& shapes) {
  unsigned value = 0;
  for (unsigned low = 0; low < shapes.bits; low += shapes.bits_per_rotation) {
    value |= 1U << (low + shapes.width_at(low) - 1);
  }
  return value;
}

inline std::vector<Ggsw> blank_selectors(size_t count, const Shape& shape) {
  std::vector<Ggsw> selectors;
  while (selectors.size() < count) selectors.emplace_back(shape);
  return selectors;
}

inline std::vector<const Ggsw*> index_of(std::span<const Ggsw> selectors) {
  std::vector<const Ggsw*> index;
  for (const Ggsw& selector : selectors) index.push_back(&selector);
  return index;
}

inline Converter new_converter(const GlweKey& key, const Conversion& conversion) {
  files::Reader reader = stored([&](files::Writer& writer) { Converter::write(writer, key, conversion); });
  return {reader, conversion};
}

}  // namespace lutra::runtime::toolkit
