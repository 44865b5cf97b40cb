#pragma once

#include "runtime/tree_bml/bootstrap_key.h"

namespace lutra::runtime::sorted {

inline constexpr unsigned kMaxBits = 8;

/// 128-bit security. One key serves tables of every width.
const BootstrapParameters& default_parameters();

/// Eta: how many accumulators hold the test polynomial of a table of `bits`. At 8 bits, half as many would
/// just miss the failure rate; the companion switch turns the spare precision back into speed.
constexpr unsigned extension_for(unsigned bits) { return bits <= 3 ? 1 : 1U << (bits - 3); }

/// What 1 stands for in an index of `bits`. The upper half of the torus is its padding.
constexpr double scale_for(unsigned bits) { return 0.5 / (1U << bits); }

/// Variances on the unit torus.
struct NoiseModel {
  NoiseModel();

  double key_switch;
  double rotation;  ///< In each coefficient, from one blind rotation.

  /// Of a bootstrap whose phase has this variance in all, the modulus switch's included.
  static double log2_failure(unsigned bits, double variance);

  /// The most such variance, for a failure rate of 2^-128.
  static double limit(unsigned bits);

  /// What the modulus switch may add to an index that carries `noise`.
  double switch_budget(unsigned bits, double noise) const { return limit(bits) - key_switch - noise; }

  /// The most noise that an index may carry: it leaves room for any mask's nearest rounding.
  double index_limit(unsigned bits) const;

  /// A bound for a sum of steps from one rotation, given the sum of the squares of their heights.
  double sum_of_steps(double squared_heights) const;
};

}  // namespace lutra::runtime::sorted
