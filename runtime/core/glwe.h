#pragma once

#include <span>
#include <vector>

#include "runtime/core/memory.h"
#include "runtime/core/random.h"
#include "runtime/core/ring.h"

namespace lutra::runtime {

/// A secret vector of polynomials with coefficients -1, 0 and 1. Read in order, they are also the LWE key of
/// an extracted coefficient.
class GlweKey {
 public:
  GlweKey(Ring ring, Guarded<int8_t> coefficients);

  static GlweKey sample(Ring ring, Distribution distribution, Sampler& sampler);

  Ring ring() const { return ring_; }
  std::span<const int8_t> coefficients() const { return coefficients_; }
  std::span<const int8_t> polynomial(unsigned index) const {
    return coefficients().subspan(size_t{index} * ring_.degree, ring_.degree);
  }

  /// `body` += the sum of mask times key, exactly, modulo 2^64.
  void add_product(std::span<const uint64_t> masks, std::span<uint64_t> body) const;

  /// Turns the message in `body` into the body of its encryption under new, uniform `masks`.
  void encrypt(std::span<const uint64_t> masks, std::span<uint64_t> body, double sigma,
               Sampler& sampler) const;

  /// The same under the masks that a seed and a stream stand for.
  void encrypt(const Seed& seed, uint64_t stream, std::span<uint64_t> body, double sigma,
               Sampler& sampler) const;

  /// Message plus noise of a ciphertext, each coefficient in [-1/2, 1/2].
  std::vector<double> phase(std::span<const double> ciphertext) const;

 private:
  Ring ring_;
  Guarded<int8_t> coefficients_;
  Guarded<double> spectra_;
};

/// The masks that a seed and a stream stand for, as the kernels take them.
void load_masks(const Seed& seed, uint64_t stream, std::span<double> masks);

/// Encrypts under `zeros`, which are `ring.rank` encryptions of zero: a fresh ternary combination of them,
/// plus fresh noise in every polynomial. On entry `ciphertext` has the message as its body; its masks are
/// overwritten.
void encrypt_with_zeros(Ring ring, std::span<const uint64_t> zeros, std::span<uint64_t> ciphertext,
                        double sigma, Sampler& sampler);

/// The LWE ciphertext, masks and then body, of one coefficient of a GLWE ciphertext.
void extract(Ring ring, const double* ciphertext, unsigned coefficient, double* lwe);

/// out(X) = in(X^power), for an odd power.
template <class T>
void substitute(unsigned degree, unsigned power, const T* in, T* out) {
  for (unsigned from = 0, to = 0; from < degree; ++from, to += power) {
    constexpr std::array<T, 2> kSigns = {1, static_cast<T>(-1)};  // a branch here could not be predicted
    out[to & (degree - 1)] = static_cast<T>(in[from] * kSigns[(to & degree) != 0]);
  }
}

}  // namespace lutra::runtime
