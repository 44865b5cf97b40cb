#pragma once

#include "runtime/core/modulus.h"
#include "runtime/laurent/algebra.h"
#include "runtime/laurent/parameters.h"

namespace lutra::runtime::laurent {

/// The N coefficients of an element of Z[X] / (X^N + 1), modulo p^r.
using Plaintext = Residues;

/// How X^N + 1 splits modulo p^r. Its factors are polynomials in Y = X^stride: linear ones if p = 1 modulo 4,
/// and quadratic ones if p = 3. So slots that hold integers need only the subring of Y.
///
/// The slots lie in two rows if p = 1 modulo 4, and in one otherwise. X -> X^5 moves each slot one place up
/// its row, round and round, and X -> X^-1 swaps two rows.
struct SlotShape {
  explicit SlotShape(const Parameters& parameters);

  unsigned degree;  ///< N
  unsigned count;   ///< The paper's l. Each slot has degree d = N / l.
  unsigned rows;
  unsigned stride;  ///< d with two rows, d / 2 with one: how many Laurent coefficients a slot takes.

  unsigned row_length() const { return count / rows; }
  unsigned subring_degree() const { return degree / stride; }

  /// The power of X that moves every slot `places` up its row.
  unsigned rotation(unsigned places) const;

  /// The power of X that swaps the rows.
  unsigned reflection() const { return 2 * degree - 1; }
};

class Slots : public SlotShape {
 public:
  explicit Slots(const Parameters& parameters);

  /// Puts the sum over j of values[i width + j] X^j into slot i, and 0 into slots beyond the list.
  /// `width` is at most the stride.
  Plaintext encode(std::span<const uint32_t> values, unsigned width = 1) const;

  /// Puts Y^exponents[i] into slot i.
  Plaintext encode_monomials(std::span<const unsigned> exponents) const;

 private:
  Modulus modulus_;
  std::vector<Residues> idempotents_;  ///< In Y: each is 1 in its own slot and 0 in the others.
};

}  // namespace lutra::runtime::laurent
