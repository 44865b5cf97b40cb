#pragma once

#include <vector>

#include "vm/optimise/accumulator.h"

namespace lutra::vm {

/// Sums by turning tables of their digits.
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
  /// Each column that is taller than `tallest` is counted whole, and of any other as many entries as `counts`
  /// gives. Counters of at least `fewest` then follow until the rest can be sliced.
  struct LastCounters {
    size_t tallest = 0;
    std::vector<size_t> counts;
    size_t fewest = 0;
  };

  void split_into_powers();
  void queue_entries();
  size_t refreshes() const;
  void add_last_counters();
  void finish(const LastCounters& rule);
  void clear_obstacle(unsigned column, size_t fewest);
  void add_counter(unsigned column, size_t count);
  Slicing slice_remainder() const;
  /// Those of the slices, in order, before any carry or guide.
  std::vector<Accumulator> turn_tables() const;

  Words& words_;
  SumShape shape_;
  Weight constant_;
  std::vector<Entry> entries_;  ///< A counter's bits come after all that it takes.
  size_t queued_ = 0;
  /// Of the entries before `first_unlisted_`, only these may lack a counter.
  std::vector<uint32_t> open_;
  size_t first_unlisted_ = 0;
  std::vector<Waiting> waiting_;
  std::vector<DigitTable> counters_;
  std::vector<Slice> slices_;
  size_t cost_ = 0;
};

}  // namespace lutra::vm
