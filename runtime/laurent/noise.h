#pragma once

#include "runtime/core/key_switch.h"
#include "runtime/laurent/chain.h"

/// Inside BGV, noise is a bound on the size of a ciphertext's phase at every complex root of X^N + 1. Bounds
/// add and multiply as the phases do, whatever these depend on, and they bound each coefficient too.
namespace lutra::runtime::laurent {

/// log2 of the probability that any bound on the way to one table's results fails, if rounding errors and
/// digits behave as independent uniform values.
inline constexpr double kLog2BoundFailure = -135;

/// What is left of BGV's noise in a result, at most, on the unit torus.
inline constexpr double kMaxResidue = 0x1p-18;

/// Of the noise of an encryption, without its message.
double fresh_bound(const Parameters& parameters);

/// Of any plaintext with balanced coefficients.
double plaintext_bound(const Parameters& parameters, uint64_t plain);

/// Of the rounding that dividing by primes adds.
double rounding_bound(const Parameters& parameters, uint64_t plain);

/// Of what a switching key's own noise adds, once divided by the special primes.
double key_switch_bound(const Chain& chain, KeyBasis basis);

/// From the BGV key, read as polynomials of the small key's degree, to the small key.
KeySwitchShape switch_back_shape(const Parameters& parameters);

/// The variance of a result under the small key, on the unit torus.
double output_variance(const Parameters& parameters);

/// log2 of the probability that a bootstrap is wrong, when its input is under the small key with Gaussian
/// noise of `variance`, and off by `bias` at most besides.
double log2_failure(const Parameters& parameters, double variance, double bias);

}  // namespace lutra::runtime::laurent
