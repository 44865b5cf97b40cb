#pragma once

#include "runtime/core/memory.h"
#include "runtime/lhe/bundle.h"

namespace lutra::runtime::lhe {

/// A sum of fresh bits times public weights on the torus, with no key and no selector. A block holds each bit
/// at every level of the selector's gadget, so a weight is written in that gadget's signed digits, and one
/// product with a clear polynomial gathers all of a block's terms in coefficient 0.
class WeightedSum {
 public:
  explicit WeightedSum(Gadget selector);

  /// `weight` is rounded to the gadget's last level. Terms that follow one another in a block share a
  /// product.
  void add(const Bundle& bundle, size_t byte, unsigned bit, double weight);
  /// The sum plus `constant`, in coefficient 0. The others hold nothing of use.
  void finish(double constant, Leaf& out);

 private:
  void multiply_block();

  Gadget selector_;
  const Bundle* bundle_ = nullptr;
  size_t block_ = 0;
  Buffer<double> digits_{kDegree};
  Buffer<double> spectra_{size_t{2} * kDegree};  ///< Of the digits, and of one polynomial of the block.
  Buffer<Leaf> ciphertext_{1};
  Buffer<Leaf> sum_{1};  ///< As spectra.
};

}  // namespace lutra::runtime::lhe
