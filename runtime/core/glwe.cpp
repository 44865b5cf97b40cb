#include "runtime/core/glwe.h"

#include <sodium.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "runtime/core/torus.h"
#include "runtime/kernels/kernels.h"

namespace lutra::runtime {
namespace {

/// The lower or the upper of the two signed 32-bit limbs of a word.
double limb_of(uint64_t word, unsigned limb) {
  return static_cast<int32_t>(limb == 0 ? word : (word + (uint64_t{1} << 31)) >> 32);
}

}  // namespace

GlweKey::GlweKey(Ring ring, Guarded<int8_t> coefficients)
    : ring_(ring), coefficients_(std::move(coefficients)), spectra_(ring.dimension() + ring.degree) {
  if (coefficients_.size() != ring.dimension()) throw std::invalid_argument("a key does not fit its ring");
  double* scaled = spectra_.data() + ring.dimension();
  for (unsigned i = 0; i < ring.rank; ++i) {
    std::ranges::transform(polynomial(i), scaled, [&](int8_t value) { return 2.0 * value / ring.degree; });
    kernels().forward(ring.degree, scaled, &spectra_[size_t{i} * ring.degree]);
  }
}

GlweKey GlweKey::sample(Ring ring, Distribution distribution, Sampler& sampler) {
  Guarded<int8_t> coefficients(ring.dimension());
  sampler.fill(coefficients, distribution);
  return {ring, std::move(coefficients)};
}

// A 32-bit limb times a key of up to 2^16 coefficients stays below 2^47, and typically below 2^38, so the
// transform's error is far below 1/2 and rounding removes it.
void GlweKey::add_product(std::span<const uint64_t> masks, std::span<uint64_t> body) const {
  const size_t degree = ring_.degree;
  Buffer<double> scratch(3 * degree);
  double* values = scratch.data();
  double* spectrum = values + degree;
  double* sum = spectrum + degree;
  for (unsigned limb = 0; limb < 2; ++limb) {
    std::fill_n(sum, degree, 0.0);
    for (size_t at = 0; at < ring_.dimension(); at += degree) {
      for (size_t j = 0; j < degree; ++j) values[j] = limb_of(masks[at + j], limb);
      kernels().forward(degree, values, spectrum);
      kernels().multiply_add(degree, spectrum, &spectra_[at], sum);
    }
    kernels().inverse(degree, sum, values);
    for (size_t j = 0; j < degree; ++j)
      body[j] += static_cast<uint64_t>(static_cast<int64_t>(nearest_small(values[j]))) << (32 * limb);
  }
  sodium_memzero(scratch.data(), scratch.size() * sizeof(double));
}

void GlweKey::encrypt(std::span<const uint64_t> masks, std::span<uint64_t> body, double sigma,
                      Sampler& sampler) const {
  for (uint64_t& word : body) word += sampler.noise(sigma);
  add_product(masks, body);
}

void GlweKey::encrypt(const Seed& seed, uint64_t stream, std::span<uint64_t> body, double sigma,
                      Sampler& sampler) const {
  Buffer<uint64_t> masks(ring_.dimension());
  expand_seed(seed, stream, std::as_writable_bytes(std::span(masks)));
  encrypt(masks, body, sigma, sampler);
}

std::vector<double> GlweKey::phase(std::span<const double> ciphertext) const {
  std::vector<uint64_t> words(ring_.words());
  std::ranges::transform(ciphertext, words.begin(), [](double value) {
    return 2 * static_cast<uint64_t>(std::llrint(centred(value) * 0x1p63));
  });
  const auto body = std::span(words).last(ring_.degree);
  for (uint64_t& word : body) word = -word;
  add_product(std::span(words).first(ring_.dimension()), body);
  std::vector<double> result(ring_.degree);
  std::ranges::transform(body, result.begin(), [](uint64_t word) { return to_real(-word); });
  sodium_memzero(body.data(), body.size_bytes());
  return result;
}

void load_masks(const Seed& seed, uint64_t stream, std::span<double> masks) {
  expand_seed(seed, stream, std::as_writable_bytes(masks));
  for (double& mask : masks) {
    uint64_t word = 0;
    std::memcpy(&word, &mask, sizeof word);
    mask = to_real(word);
  }
}

void encrypt_with_zeros(Ring ring, std::span<const uint64_t> zeros, std::span<uint64_t> ciphertext,
                        double sigma, Sampler& sampler) {
  const GlweKey combination = GlweKey::sample(ring, Distribution::Ternary, sampler);
  std::fill_n(ciphertext.begin(), ring.dimension(), 0);
  std::vector<uint64_t> column(ring.dimension());
  for (size_t at = 0; at < ring.words(); at += ring.degree) {
    for (size_t row = 0; row < ring.rank; ++row) {
      std::copy_n(&zeros[row * ring.words() + at], ring.degree, &column[row * ring.degree]);
    }
    combination.encrypt(column, ciphertext.subspan(at, ring.degree), sigma, sampler);
  }
}

void extract(Ring ring, const double* ciphertext, unsigned coefficient, double* lwe) {
  for (size_t at = 0; at < ring.dimension(); at += ring.degree) {
    const double* mask = ciphertext + at;
    for (unsigned j = 0; j <= coefficient; ++j) lwe[at + j] = mask[coefficient - j];
    for (unsigned j = coefficient + 1; j < ring.degree; ++j)
      lwe[at + j] = -mask[ring.degree + coefficient - j];
  }
  lwe[ring.dimension()] = ciphertext[ring.dimension() + coefficient];
}

}  // namespace lutra::runtime
