#pragma once

#include <optional>

#include "isa/recipe.h"
#include "vm/optimise/sums.h"
#include "vm/optimise/tables.h"

namespace lutra::vm {

/// A minimum or maximum of many words, as the winners of balanced trees of falling size.
struct Contest {
  isa::Op op;
  std::vector<std::pair<Word, size_t>> winners;  ///< Each with the number that it has beaten or is.
};

/// A word, or a sum or contest that has not been evaluated because more may join it.
struct Number {
  Word word;
  std::optional<Sum> sum;
  std::optional<Contest> contest;
  uint32_t line = 0;
  bool used_once = false;    ///< So that its one user may take the sum over.
  bool bits_wanted = false;  ///< Something computes on it, or on a selection of it.
  bool bits_read = false;    ///< Something computes on it directly.
};

/// Gives each instruction its cheapest form: wiring, diagrams, a selection, a sum or a table.
class Instructions {
 public:
  explicit Instructions(Words& words) : words_(words) {}

  /// Evaluates it, if that is still to do.
  Word& word_of(Number& number);
  /// Fills in the word, the sum or the contest of `result`.
  void lower(const isa::Signature& signature, const std::array<Number*, 3>& operands, Number& result);
  /// The plain way, for `-O0`: a look-up for each table of the recipe.
  Word follow(const isa::Recipe& recipe, std::span<const Word> operands);
  /// `entry(index)` for an index of at most 16 secret bits.
  Word tabulated(std::vector<Word> index, unsigned width, Use use,
                 const std::function<uint16_t(uint64_t)>& entry);

 private:
  Contest lower_contest(isa::Op op, Number& x, Number& y);
  void play_last_two(Contest& contest, bool bits_wanted);
  Sum sum_of(Number& number);
  std::optional<Sum> lower_sum(const isa::Signature& signature, Number& x, Number& y);
  Sum join(Number& x, Number& y, uint32_t sign, unsigned width);
  Word lower_word(const isa::Signature& signature, Word& x, Word& y, Word& z, bool bits_wanted);
  Word by_meaning(const isa::Signature& signature, const Word& x, const Word& y, bool bits_wanted);
  Word add(const Word& x, const Word& y, uint32_t sign);
  Word negate_if(Bit condition, const Word& x, bool bits_wanted);
  Bit compare(isa::Op op, Word& x, Word& y);
  Word saturate(isa::Op op, Word& x, Word& y, bool bits_wanted);
  Word shift(isa::Op op, Word x, Word count, bool bits_wanted);
  Word leading_zeros(Word& x);
  Word divide(const isa::Signature& signature, Word& x, Word& y, bool bits_wanted);
  std::pair<Word, Word> long_divide(Word x, Word y);

  Words& words_;
};

}  // namespace lutra::vm
