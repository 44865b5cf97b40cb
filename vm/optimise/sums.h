#pragma once

#include <array>
#include <vector>

#include "vm/optimise/words.h"

namespace lutra::vm {

/// A weighted sum of bits and of products of two bits, modulo 2^32. Adding, scaling and multiplying only
/// collect terms, so that a whole tree of arithmetic is evaluated at once, with no carries in between.
struct Sum {
  struct Term {
    Bit a;
    Bit b = {kTrue};
    uint32_t weight = 0;
  };

  std::vector<Term> terms;
  uint32_t constant = 0;
  std::vector<Word> sources;  ///< The words that the terms' bits are from.

  static Sum of(const Word& word, bool is_signed = false);
  static Sum of_bit_count(const Word& word);
  static Sum product(Words& words, Word x, Word y, bool is_signed);

  void scale(uint32_t factor);
  void add(Sum other);
  /// Whether it cannot wrap at `width` bits, and so means the same at any greater width.
  bool stays_below(unsigned width) const;
};

/// Whether the noise and the ring leave room to evaluate the two as one sum of `width` bits.
bool can_join(Words& words, const Sum& x, const Sum& y, unsigned width);

/// Bits `first` to `first + width` of the sum, by ripple diagrams, a table or rotation: whichever is
/// cheapest.
Word evaluate(Words& words, Sum sum, unsigned first, unsigned width, bool bits_wanted);

}  // namespace lutra::vm
