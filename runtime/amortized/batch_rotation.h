#pragma once

#include <span>

#include "runtime/amortized/packing.h"

namespace lutra::runtime::amortized {

/// The blind rotation of a whole batch (Algorithms 1 to 4). Its n accumulators, RLWE ciphertexts that lie one
/// after another, hold the coefficients of a polynomial in Y in their exponents of X.
class BatchRotation {
 public:
  static void write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                    const SparseKey& sparse_key);

  BatchRotation(files::Reader& reader, const BatchParameters& parameters);

  /// Divides accumulator i by X to the power of coefficient i of the phase of `turns`.
  void apply(const PackedTurns& turns, double* accumulators) const;

  /// Multiplies by Y to the power of one of the key's gaps (Algorithm 1). An accumulator that passes the end
  /// comes back with X^-1 for X.
  void multiply_by_gap(size_t gap, double* accumulators) const;

 private:
  void shift_if(const double* selector, size_t shift, double* accumulators) const;

  /// Multiplies by X to the power of `turn` times one of the key's values. `scratch` is two ciphertexts.
  void turn_by_value(size_t value, uint32_t turn, double* accumulator, double* scratch) const;

  /// out(X) = in(X^power), under the same key.
  void automorphism(uint32_t power, const double* in, double* out) const;

  SparseShape sparse_;
  Ring ring_;
  Matrices gaps_;    ///< A selector for each bit of each gap.
  Matrices values_;  ///< Ternary: selectors for "is -1". General: GGSW encryptions of X^value.
  Matrices powers_;  ///< Keys for X -> X^-1, X^-3, ...: the first alone, unless the key is general.
};

}  // namespace lutra::runtime::amortized
