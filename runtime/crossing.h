#pragma once

#include <span>

#include "runtime/table_backend.h"

/// Passing values between `lhe` and the table backends.
namespace lutra::runtime {

/// The doubles in an LWE ciphertext under the ring key.
inline constexpr size_t kRingLweWords = size_t{lhe::kPolynomials - 1} * lhe::kDegree + 1;

/// A bit at the scale of each level of a selector, with little noise: level l is coefficient l `stride`.
struct Levels {
  /// In a block of a fresh bundle, and in what `lift` makes.
  static constexpr unsigned kBlockStride = 8 * lhe::kBlockBytes, kLiftStride = 1;

  lhe::Term term;  ///< Not a public one.
  unsigned stride = kLiftStride;
};

/// The blind rotation of a refresh, and no more. The high bit's levels start at coefficient 0 of `out`, and
/// the low bit's at N/2.
struct Lift {
  lhe::Term digit;
  lhe::Leaf* out = nullptr;
};

/// Takes at most lhe::Evaluator::kMaxBatch, and only one `on_two_cores`.
void lift(const ServerKey& key, std::span<const Lift> batch, bool on_two_cores = false);

/// The most variance that `enter` gives a lifted bit. Table backends need it to be within kEntryNoise.
double entry_noise(const lhe::Parameters& parameters);

/// The entered limb whose bits, the lowest first, are `bits`. `selector` is that of the key's parameters.
Limb enter(std::span<const Levels> bits, double scale, Gadget selector);

/// Makes a leaf whose coefficient 0 has the phase of `lwe`, which is under the ring key. It adds no noise.
void embed(std::span<const double> lwe, lhe::Leaf& out);

/// For tests and benchmarks: an entered limb of `value` times `scale`, with noise of `variance`.
Limb encrypt_limb(const SecretKey& secret, unsigned value, double scale, double variance = kEntryNoise);

/// For tests and benchmarks: the two bits of the digit in coefficient 0, and how far it is from its place.
struct DecryptedDigit {
  unsigned value = 0;
  double error = 0;
};
DecryptedDigit decrypt_digit(const SecretKey& secret, const lhe::Leaf& leaf);

}  // namespace lutra::runtime
