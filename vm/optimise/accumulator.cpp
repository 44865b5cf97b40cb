#include "vm/optimise/accumulator.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace lutra::vm {

std::vector<Summand> rows_of(const Diagrams& diagrams, const Sum& sum) {
  std::unordered_map<Edge, uint32_t> products;
  for (const Sum::Term& term : sum.terms) {
    if (term.b.edge != kTrue) ++products[term.a.edge], ++products[term.b.edge];
  }
  std::vector<Summand> summands;
  summands.reserve(sum.terms.size());
  for (const Sum::Term& term : sum.terms) {
    Edge row = term.a.edge;
    Edge bit = term.b.edge;
    if (bit != kTrue && products[bit] > 2 * products[row]) std::swap(row, bit);
    summands.push_back({row, bit, term.weight, false, static_cast<uint16_t>(diagrams.depth(row)),
                        static_cast<uint16_t>(diagrams.depth(bit))});
  }
  std::ranges::stable_sort(summands, {}, &Summand::row);
  return summands;
}

void Accumulator::add(const Summand& summand, int size) {
  if (size == 0) return;
  if (!std::exchange(in_row_, true)) with_row_ = leaf_;
  with_row_ = circuit_->branch(summand.bit, turned(with_row_, summand.falls ? size : -size), with_row_);
  if (summand.falls) offset_ += size;
}

void Accumulator::end_row(Edge row) {
  if (std::exchange(in_row_, false))
    leaf_ = turned(circuit_->branch(row, with_row_, leaf_), -std::exchange(offset_, 0));
}

}  // namespace lutra::vm
