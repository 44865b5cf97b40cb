#pragma once

#include <span>
#include <vector>

#include "vm/optimise/circuit.h"

namespace lutra::vm {

/// Names, in order, for the ciphertexts that steer the CMuxes of a leaf.
///
/// Variances add only for independent errors. One selector on equal operands gives equal errors, and a CMux
/// passes on the error of the operand that it picks. So leaves that share a selector may carry one error.
using Ancestry = std::vector<uint64_t>;

/// Of a leaf that `functions` pick from public polynomials.
Ancestry ancestry_of(Circuit& circuit, std::span<const Edge> functions);

/// Bounds the noise of a sum of different bits of one look-up.
double noise_of_bits(const Circuit& circuit, std::span<const double> noises);

/// Bounds the noise of a sum of leaves: among those that are related, however distantly, deviations add.
class NoiseSum {
 public:
  void add(double noise, const Ancestry& ancestry);
  double noise() const;

 private:
  struct Family {
    double deviation;
    Ancestry ancestry;
  };
  std::vector<Family> families_;
};

}  // namespace lutra::vm
