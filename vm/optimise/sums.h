#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vm/optimise/weight.h"
#include "vm/optimise/words.h"

namespace lutra::vm {

/// A weighted sum of bits and of products of two bits. Adding, scaling and multiplying only collect terms, so
/// that a whole tree of arithmetic is evaluated at once, with no carries in between.
///
/// It stands for a word only modulo 2^width, and its user knows the width.
struct Sum {
  struct Term {
    Bit a;
    Bit b = {kTrue};
    Weight weight = 0;
  };
  /// Modulo 2^width, it is `least` plus at most `span`.
  struct Range {
    Weight least = 0, span = 0;
  };

  std::vector<Term> terms;
  Weight constant = 0;
  std::vector<Word> sources;  ///< The words that the terms' bits are from.

  static Sum of(const Word& word, bool is_signed = false);
  static Sum of_bit_count(const Word& word);
  static Sum product(Words& words, Word x, Word y, bool is_signed, unsigned width);

  void add_term(Bit a, Bit b, Weight weight);
  void scale(Weight factor);
  void add(Sum other);
  /// Makes it 0 unless `condition` is set.
  void mask(Words& words, Bit condition);
  /// Resolves bits that have been cut, and leaves each bit or product once.
  void collect(const Words& words, unsigned width);
  /// Makes every bit of the sources a selector.
  void cut(Words& words, unsigned width);

  /// If it cannot wrap as an unsigned or a signed number of `width` bits.
  std::optional<Range> range(unsigned width, bool is_signed) const;
  /// Makes it stand for the word's extension to any width, if it has a `range`.
  bool extend(unsigned width, bool is_signed);
  /// How many signed powers of two of its terms there are in each column.
  std::vector<size_t> heights(unsigned width) const;
};

/// Bits `first` to `first + width` of the sum, by ripple diagrams, a table or rotation: whichever is
/// cheapest.
Word evaluate(Words& words, Sum sum, unsigned first, unsigned width, bool bits_wanted);

/// `table[sum]`, with no refresh of the sum, if the values that it can take fit in the ring.
std::optional<Word> look_up_sum(Words& words, Sum sum, std::span<const uint64_t> table, unsigned width);

/// Leaves only factors that are worth evaluating for each table that they turn, and none deeper than a
/// quarter of the budget.
void prepare_for_rotation(Words& words, Sum& sum, unsigned columns);

}  // namespace lutra::vm
