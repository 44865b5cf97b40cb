#pragma once

#include "runtime/amortized/monomial_product.h"
#include "runtime/amortized/packing.h"

namespace lutra::runtime::amortized {

/// The blind rotation of a whole batch (Algorithms 2 to 4), on n accumulators that lie one after another.
class BatchRotation {
 public:
  static void write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                    const SparseKey& sparse_key);

  BatchRotation(files::Reader& reader, const BatchParameters& parameters);

  /// Divides accumulator i by X to the power of coefficient i of the phase of `turns`.
  void apply(const PackedTurns& turns, double* accumulators) const;

 private:
  /// Multiplies by X to the power of `turn` times one of the key's values. `scratch` is two ciphertexts.
  void turn_by_value(size_t value, uint32_t turn, double* accumulator, double* scratch) const;

  SparseShape sparse_;
  Ring ring_;
  Substitutions substitutions_;
  MonomialProduct gaps_;
  Matrices values_;  ///< Ternary: selectors for "is -1". General: GGSW encryptions of X^value.
};

}  // namespace lutra::runtime::amortized
