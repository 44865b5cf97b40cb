#pragma once

#include <span>

#include "runtime/amortized/substitutions.h"

namespace lutra::runtime::amortized {

/// Multiplies a polynomial in Y by Y to an encrypted power (Algorithm 1). The polynomial is n accumulators,
/// RLWE ciphertexts that lie one after another and hold its coefficients in their exponents of X.
///
/// The power is taken a digit at a time. A digit of one bit is a CMux between each accumulator and one below
/// it, as in the paper. A wider one has a selector for each of its values, and sums as many accumulators
/// times those; each accumulator is transformed once for all the sums that it is in.
class MonomialProduct {
 public:
  static void write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                    std::span<const uint32_t> gaps);

  MonomialProduct(files::Reader& reader, const BatchParameters& parameters);

  /// By gap number `gap`. An accumulator that passes the end comes back reflected.
  void apply(size_t gap, const Substitutions& substitutions, double* accumulators) const;

 private:
  /// Accumulators that are one unit of a digit apart, and copies of those that come before them.
  struct Strand {
    double* bottom;
    size_t distance;  ///< In doubles.
    size_t length;
    const double* entering;  ///< One fewer than the digit has values, the lowest first.
  };

  void load_filters(files::Reader& reader);
  void shift_by_bit(size_t selector, const Strand& strand) const;
  void shift_by_digit(size_t first_selector, size_t values, const Strand& strand) const;

  SparseShape sparse_;
  Ring ring_;
  Shape shape_;
  Matrices bits_;           ///< If digits are bits.
  Buffer<double> filters_;  ///< Otherwise: a digit's selectors, from its highest value down, are one matrix.
};

}  // namespace lutra::runtime::amortized
