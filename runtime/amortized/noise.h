#pragma once

#include "runtime/amortized/parameters.h"

/// The noise model. Variances are on the unit torus.
namespace lutra::runtime::amortized {

/// Of one way to rotate, a batch or a lone rotation.
struct RotationNoise {
  double key_switch = 0;      ///< What packing and switching keys add to a message.
  double modulus_switch = 0;  ///< What rounding it to 2N steps adds.
  double output = 0;          ///< In each coefficient of a rotated table.

  /// For a message of `bits` under a padding bit that comes with noise of `input`.
  double log2_failure(unsigned bits, double input) const;
};

RotationNoise batch_noise(const BatchParameters& parameters);
RotationNoise lone_noise(const Parameters& parameters);

/// Bounds that hold for every table, and for either way to rotate before and after.
struct TableNoise {
  double digit = 0;    ///< Of a digit that leaves.
  double message = 0;  ///< Of a message made of any limbs, even one limb several times over.
  double log2_failure = 0;
};

TableNoise table_noise(const Parameters& parameters);

}  // namespace lutra::runtime::amortized
