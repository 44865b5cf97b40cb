#pragma once

#include "runtime/core/matrices.h"
#include "runtime/sorted/companion_switch.h"

namespace lutra::runtime::sorted {

/// A GLWE ciphertext of a polynomial of degree eta N, as eta accumulators of degree N (Lee and Yoon, 2023).
/// Accumulator i has the coefficients i, i + eta, i + 2 eta, and so on.
class ExtendedAccumulator {
 public:
  /// The test polynomial whose equal boxes hold `entries`, rotated back by the body of `turns`.
  ExtendedAccumulator(const Matrices& key, const Turns& turns, std::span<const double> entries);

  /// Rotates by `turn` if key bit number `bit` is set: one CMux for each accumulator at a multiple of
  /// `spacing`, on every core. The others are left behind for good. `spacing` divides `turn`.
  void step(size_t bit, uint32_t turn, unsigned spacing);

  /// Every step, for turns that are all multiples of eta: an ordinary blind rotation of accumulator 0.
  void rotate_first(const Turns& turns);

  /// Accumulator 0.
  std::span<const double> first() const { return {accumulators_[0], ring_.words()}; }

 private:
  void cmux(size_t bit, uint32_t turn, unsigned index, double* out) const;

  const Matrices& key_;
  Ring ring_;
  unsigned extension_;
  Buffer<double> memory_;
  std::vector<double*> accumulators_;
  std::vector<double*> spares_;
  std::vector<unsigned> order_;  ///< The accumulators of this step, each before the one that it reads.
};

/// The sorted blind rotation (Bergerat, Orfila, Roux-Langlois and Tap, 2025). Returns a GLWE ciphertext whose
/// coefficient j is that of the test polynomial at the phase plus j eta.
Buffer<double> rotate_sorted(const Matrices& key, const Turns& turns, std::span<const double> entries);

/// How many CMuxes that takes.
size_t cmuxes_of(const Turns& turns);

}  // namespace lutra::runtime::sorted
