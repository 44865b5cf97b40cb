#pragma once

#include "runtime/lhe/parameters.h"

namespace lutra::runtime::lhe {

/// Noise as the planner counts it: variances on the unit torus, which add up along a path.
struct NoiseModel {
  double cmux = 0;      ///< Added by one CMux; raised to cover a path that reuses one selector throughout.
  double trace = 0;     ///< Added by one trace.
  double fresh = 0;     ///< In a page that the secret or the public key has just encrypted.
  double rounding = 0;  ///< Added by Bundle::of_pages.
  double limit = 0;     ///< The most that a digit may carry into a refresh, at the parameters' failure rate.

  /// A WeightedSum of n bits carries at most n^2 times `weighed`, if its weights are multiples of
  /// 2^-`weight_bits`. That is 0 where the selector's base is no power of two.
  double weighed = 0;
  unsigned weight_bits = 0;

  // What a CMux and a refresh really add, from which the figures above and below follow.
  double switching = 0;    ///< The key switch and the modulus switch.
  double cmux_steady = 0;  ///< The part of a CMux that is drawn anew each time.
  double cmux_shared = 0;  ///< The mean of the part that the selector's own errors scale.

  /// Of one refresh of a digit that carries `noise`.
  double log2_failure(double noise) const;

  /// Of decrypting one digit that carries `noise`.
  double log2_decryption_failure(double noise) const;
};

NoiseModel noise_model(const Parameters& parameters);

/// The variance that each stage adds to one coefficient.
struct StageNoise {
  double key_switch = 0;
  double modulus_switch = 0;
  double rotation = 0;
  double trace_step = 0;      ///< One automorphism with the trace's gadget.
  double expansion_step = 0;  ///< One with the expansion's.
  double scheme_switch = 0;
  double public_key = 0;  ///< An encryption under the public key, before it is rounded.
};

StageNoise stage_noise(const Parameters& parameters);

/// What storing a whole ciphertext in words of `bits` adds.
double storage_noise(unsigned bits);

}  // namespace lutra::runtime::lhe
