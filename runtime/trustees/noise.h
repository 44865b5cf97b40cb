#pragma once

#include "runtime/lhe/parameters.h"

/// The noise of the wide ring. Variances and bounds are on the unit torus.
namespace lutra::runtime::trustees {

/// Each piece's flooding noise is uniform within this many bits of a word, either way: 2^-10 of the torus.
/// The 126 pieces of the largest quorum then stray by less than 1/8, whatever they draw.
inline constexpr unsigned kFloodBits = 54;

/// In each coefficient of a rotated leaf, if the wide key has `weight` coefficients that are not 0.
double wide_variance(const lhe::Parameters& parameters, double weight);

/// What that noise passes with a probability below 2^-128, under any key.
double wide_noise_bound(const lhe::Parameters& parameters);

/// What the key switch and the modulus switch add to a digit on its way in.
double wide_switching_variance(const lhe::Parameters& parameters);

/// Of bootstrapping a digit that carries as much noise as a result may.
double log2_wide_failure(const lhe::Parameters& parameters);

}  // namespace lutra::runtime::trustees
