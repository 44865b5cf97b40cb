#pragma once

#include "runtime/keys.h"
#include "runtime/tree_bml/bootstrap_key.h"

/// The ring of `tree-bml` and `sorted`. Its key is the ring key's two polynomials interleaved,
/// s0(X^2) + X s1(X^2), so an LWE ciphertext crosses by a permutation, with no key and no noise. The even
/// coefficients of a sample in this ring are a sample in that of `lhe`, so sharing the key assumes nothing
/// more.
namespace lutra::runtime {

inline constexpr Ring kWideRing = {1, 2 * lhe::kDegree};

GlweKey wide_ring_key(const SecretKey& secret);

/// From an LWE ciphertext under the ring key.
Lwe to_wide_ring(std::span<const double> lwe);

/// Two bits as they leave for `lhe`: which odd eighth of the torus they lie on, from 0 to 3.
constexpr unsigned quarter_of_digit(unsigned entry) { return lhe::digit_eighths(entry >> 1, entry & 1) / 2; }

/// Makes the leaf of a digit from an encryption of a quarter of its quarter_of_digit.
void leave_wide_ring(const Lwe& quarters, lhe::Leaf& out);

}  // namespace lutra::runtime
