#pragma once

#include "runtime/tree_bml/bootstrap_key.h"

namespace lutra::runtime::tree_bml {

/// B: the values of a digit.
inline constexpr unsigned kBase = 4;
inline constexpr unsigned kDigitBits = 2;

/// What 1 stands for in a digit. The upper half of the torus is its padding.
inline constexpr double kDigitScale = 0.5 / kBase;

struct Parameters {
  BootstrapParameters bootstrap;
  unsigned theta = 0;  ///< One blind rotation reads 2^theta results.
  Gadget packing;
  double packing_log2_sigma = 0;

  unsigned rows() const { return 1U << theta; }

  /// The coefficients of a test polynomial that belong to one value of the digit.
  unsigned box() const { return bootstrap.ring.degree / kBase; }

  /// Every field, in the order of the files.
  std::vector<double> numbers() const;
};

/// 128-bit security, and a failure rate of 2^-128 a blind rotation.
const Parameters& default_parameters();

/// Variances on the unit torus.
struct NoiseModel {
  explicit NoiseModel(const Parameters& parameters);

  double switching;  ///< What the key switch and the modulus switch add to a digit that is read.
  double rotation;   ///< In each coefficient, from one blind rotation.
  double tooth;      ///< What packing rounds off a ciphertext. It stays on that entry.
  double spill;      ///< The packing key's noise for one ciphertext. It lands on every entry of a polynomial.
  unsigned entries;  ///< In a test polynomial.

  /// A bound for the result of any tree of `layers` layers, whose values are at most `largest`.
  double result(unsigned layers, unsigned largest) const;

  /// Of a blind rotation by a digit that carries `noise`.
  double log2_failure(double noise) const;
};

}  // namespace lutra::runtime::tree_bml
