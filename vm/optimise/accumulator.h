#pragma once

#include <vector>

#include "vm/optimise/columns.h"
#include "vm/optimise/sums.h"

namespace lutra::vm {

/// A sum's terms with their weights for sizes. Products that share a factor share its CMux, so they are
/// together.
std::vector<Summand> rows_of(const Diagrams& diagrams, const Sum& sum);

/// How far apart the digits lie in a polynomial with indexes up to `most`: as in a page if they can, so that
/// one CMux or trace serves them all.
constexpr unsigned stride_of(unsigned digits, unsigned most) {
  return most < kDegree / 4 && digits <= 4 ? kDegree / 4 : kDegree / digits;
}

/// A public polynomial on its way through the summands: CMux(b, t, X^-w t) adds w b to the index of t.
class Accumulator {
 public:
  Accumulator(Circuit& circuit, const Plain& polynomial)
      : circuit_(&circuit), leaf_(circuit.plain(polynomial)) {}

  /// Adds the summand, as of `size`. That of its row is left to `end_row`.
  void add(const Summand& summand, int size);
  void end_row(Edge row);
  void add_bit(Edge bit, int size) { leaf_ = circuit_->branch(bit, turned(leaf_, -size), leaf_); }

  /// The coefficient `place` after the index.
  Turned at(int place) const { return turned(leaf_, -place); }

 private:
  Circuit* circuit_;
  Turned leaf_;
  Turned with_row_;  ///< What it becomes if the factor of the row in hand is set.
  int offset_ = 0;
  bool in_row_ = false;
};

}  // namespace lutra::vm
