#pragma once

#include <vector>

#include "vm/optimise/columns.h"
#include "vm/optimise/sums.h"

namespace lutra::vm {

/// Sums by turning tables: CMux(b, t, X^-w t) adds a weighted bit to the index of the table t.
///
/// Columns that are too tall for the ring or the noise first go through counters, each of which replaces up
/// to 255 bits of one column by the bits of their number. What is left is added up in slices.
class RotatedSum {
 public:
  /// Only plans. No term may be deeper than half the budget.
  RotatedSum(Words& words, const Sum& sum, const SumShape& shape);

  /// In CMuxes.
  size_t cost() const { return cost_; }
  Word build() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Entry {
    Summand summand;
    uint32_t maker = kNone;    ///< The counter whose bit it is.
    uint32_t counter = kNone;  ///< The one that takes it.
  };
  /// The entries of a column that no counter has taken yet.
  struct Waiting {
    std::vector<uint32_t> entries;
    double depth = 0;
  };
  /// A table on its way through the summands.
  struct Accumulator {
    DigitTable table;
    Operand leaf;
    Operand with_row = {};  ///< What it becomes if the factor of the row in hand is set.
    int offset = 0;
    bool in_row = false;
  };

  void split_into_powers();
  void queue_entries();
  void add_counter(unsigned column);
  Slicing slice_remainder() const;

  Accumulator start(const DigitTable& table, Weight constant) const;
  void turn(Accumulator& accumulator, const Summand& summand) const;
  void end_row(Accumulator& accumulator, Edge row) const;
  void read(const Accumulator& accumulator, Word& total, unsigned column) const;

  Words& words_;
  SumShape shape_;
  Weight constant_;
  std::vector<Entry> entries_;  ///< A counter's bits come after all that it takes.
  size_t queued_ = 0;
  std::vector<Waiting> waiting_;
  std::vector<DigitTable> counters_;
  std::vector<Slice> slices_;
  size_t cost_ = 0;
};

}  // namespace lutra::vm
