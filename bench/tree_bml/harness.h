#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>

#include "runtime/core/torus.h"
#include "runtime/tree_bml/bootstrap_key.h"
#include "tests/files/written.h"

/// What the benchmarks of `tree-bml` and `sorted` share.
namespace lutra::runtime::bench {

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template <class Work>
double median_milliseconds(size_t runs, const Work& work) {
  std::vector<double> times(runs);
  for (double& time : times) time = milliseconds_of(work);
  return median(times);
}

inline Lwe encrypt(const GlweKey& key, double message, double log2_sigma) {
  Sampler sampler;
  Lwe lwe;
  double body = message + to_real(sampler.noise(std::exp2(log2_sigma)));
  for (const int8_t coefficient : key.coefficients()) {
    body += coefficient * lwe.emplace_back(to_real(sampler.uniform()));
  }
  lwe.push_back(centred(body));
  return lwe;
}

/// Throws unless `lwe` decrypts to `value` times `scale`.
inline void expect(const GlweKey& key, const Lwe& lwe, int value, double scale) {
  double error = lwe.back() - value * scale;
  for (size_t i = 0; i < key.coefficients().size(); ++i) error -= key.coefficients()[i] * lwe[i];
  if (std::abs(centred(error)) >= scale / 2) throw std::runtime_error("a result is wrong");
}

}  // namespace lutra::runtime::bench
