#include "runtime/crossing.h"

#include <cmath>

#include "runtime/core/glwe.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/refresh.h"

namespace lutra::runtime {

void lift(const ServerKey& key, std::span<const Lift> batch, bool on_two_cores) {
  thread_local Scratch<lhe::Leaf> scratch;
  lhe::Leaf* accumulators = scratch.get(lhe::Evaluator::kMaxBatch);
  std::array<lhe::Refresh, lhe::Evaluator::kMaxBatch> digits;
  for (size_t i = 0; i < batch.size(); ++i) digits.at(i).digit = batch[i].digit;
  lhe::rotate_digits(key.get<lhe::PreparedKeys>(), std::span(digits).first(batch.size()), on_two_cores,
                     accumulators);
  for (size_t i = 0; i < batch.size(); ++i) *batch[i].out = accumulators[i];
}

double entry_noise(const lhe::Parameters& parameters) {
  const double largest_digit = parameters.selector.base / 2.0;
  return parameters.selector.levels * largest_digit * largest_digit * lhe::stage_noise(parameters).rotation;
}

// Each bit's scale is written in the selector's balanced digits, so no level is multiplied by more than 8.
Limb enter(std::span<const Levels> bits, double scale, Gadget selector) {
  using lhe::kDegree;
  Limb limb{std::vector<double>(kRingLweWords), true};
  std::array<double, kRingLweWords> lwe;
  for (const Levels& bit : bits) {
    double left = centred(scale);
    for (unsigned level = 0; level < selector.levels; ++level) {
      const double weight = to_real(selector.weight(level));
      const double times = std::rint(left / weight);
      if (times == 0) continue;
      left -= times * weight;
      const unsigned coefficient = (level * bit.stride - bit.term.turn) % (2 * kDegree);
      const double factor = coefficient < kDegree ? times : -times;
      extract(lhe::kRing, bit.term.leaf->coefficients.data(), coefficient % kDegree, lwe.data());
      for (size_t i = 0; i < lwe.size(); ++i) limb.words[i] += factor * lwe[i];
    }
    scale *= 2;
  }
  for (double& word : limb.words) word = centred(word);
  return limb;
}

void embed(std::span<const double> lwe, lhe::Leaf& out) {
  using lhe::kDegree;
  out.coefficients.fill(0);
  for (size_t first = 0; first + 1 < kRingLweWords; first += kDegree) {
    out.coefficients[first] = centred(lwe[first]);
    for (size_t i = 1; i < kDegree; ++i) out.coefficients[first + kDegree - i] = -centred(lwe[first + i]);
  }
  out.coefficients[kRingLweWords - 1] = centred(lwe.back());
}

Limb encrypt_limb(const SecretKey& secret, unsigned value, double scale, double variance) {
  Sampler sampler;
  Limb limb{.entered = true};
  double body = value * scale + to_real(sampler.noise(std::sqrt(variance)));
  for (const int8_t coefficient : secret.ring_key().coefficients()) {
    limb.words.push_back(to_real(sampler.uniform()));
    body = centred(body + coefficient * limb.words.back());
  }
  limb.words.push_back(body);
  return limb;
}

DecryptedDigit decrypt_digit(const SecretKey& secret, const lhe::Leaf& leaf) {
  const double phase = secret.ring_key().phase(leaf.coefficients).front();
  const unsigned high = phase < 0 ? 1 : 0;
  const unsigned low = std::abs(phase) > 0.25 ? 1 : 0;
  return {2 * high + low, centred(phase - lhe::digit_eighths(high, low) / 8.0)};
}

}  // namespace lutra::runtime
