#include "runtime/crossing.h"

#include <cmath>

#include "runtime/core/glwe.h"
#include "runtime/core/torus.h"

namespace lutra::runtime {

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
