#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "vm/optimise/sums.h"
#include "vm/rewrite/usage.h"

namespace lutra::vm {

/// The least or the greatest of many words, as the winners of balanced trees of falling size.
class Tournament {
 public:
  Tournament(isa::Op op, Word first) : op_(op), winners_{{std::move(first), 1}} {}

  isa::Op op() const { return op_; }
  void enter(Words& words, Word word);
  Word finish(Words& words, bool bits_wanted);

 private:
  void play_last_two(Words& words, bool bits_wanted);

  isa::Op op_;
  std::vector<std::pair<Word, size_t>> winners_;  ///< Each with the number that it has beaten or is.
};

/// A node's word, or a sum or tournament that has not been evaluated because more may join it.
struct LazyWord {
  Word word;
  std::optional<Sum> sum;
  std::optional<Tournament> tournament;
  Usage usage;
  Facts facts;
  uint32_t line = 0;
  uint32_t taken = 0;  ///< The users that have had its sum.

  /// Evaluates it, if that is still to do.
  Word& force(Words& words);
  /// Its terms, for one of its users.
  Sum take_sum(Words& words);
  /// Puts in the bits that the facts give.
  void narrow();
  /// The columns of its sum that are worth evaluating, in whole digits.
  unsigned columns() const;
  std::optional<uint64_t> value() const { return sum || tournament ? std::nullopt : word.value(); }
};

}  // namespace lutra::vm
