#pragma once

#include <span>

#include "runtime/table_backend.h"

/// Passing values between `lhe` and the table backends.
namespace lutra::runtime {

/// The doubles in an LWE ciphertext under the ring key.
inline constexpr size_t kRingLweWords = size_t{lhe::kPolynomials - 1} * lhe::kDegree + 1;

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
