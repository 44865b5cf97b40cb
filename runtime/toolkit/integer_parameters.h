#pragma once

#include "lutra/integers.h"
#include "runtime/core/key_switch.h"
#include "runtime/toolkit/leveled_noise.h"

namespace lutra::runtime::toolkit {

/// What follows from the parameters of integer inputs, in the runtime's own types.
struct IntegerShapes {
  explicit IntegerShapes(const integers::Parameters& parameters);

  /// How many bits the rotation takes that starts at bit `low`.
  unsigned width_at(unsigned low) const { return std::min(bits_per_rotation, bits - low); }

  unsigned bits;
  unsigned bits_per_rotation;
  double unit;  ///< The place of the lowest bit on the torus.
  Ring ring;
  double small_sigma;
  KeySwitchShape key_switch;
  Shape rotation;
  Conversion conversion;
  Shape selector;
  unsigned stride;  ///< Turns are multiples of this, so that one rotation gives every level.
};

/// The variance that each stage adds.
struct IntegerNoise {
  explicit IntegerNoise(const IntegerShapes& shapes);

  double key_switch;
  double modulus_switch;
  double rotation;
  CmuxNoise cmux;
};

/// Of one bootstrap of a ciphertext that has come through `depth` CMuxes.
double log2_failure(const IntegerShapes& shapes, const IntegerNoise& noise, double depth);

/// Throws `Error` unless every size is in range.
void check_sizes(const integers::Parameters& parameters);

/// The same, and both keys must meet the security line and a bootstrap its failure probability.
void check_usable(const integers::Parameters& parameters);

}  // namespace lutra::runtime::toolkit
