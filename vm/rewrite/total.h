#pragma once

#include <vector>

#include "vm/rewrite/keys.h"
#include "vm/rewrite/rewriter.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

/// A value of the old graph as a constant plus multiples of others, read as unsigned, modulo a number.
struct Total {
  struct Term {
    Value value = 0;
    uint64_t weight = 0;
  };
  /// Terms of which one at most is not 0.
  struct Keyed {
    Value key = 0;
    Cases cases;
  };
  /// Terms that are all multiplied by one secret.
  struct Factored {
    Value factor = 0;
    std::vector<Term> terms;
  };

  Value top = 0;
  Integer modulus = 0;
  isa::Op op = isa::Op::Add;  ///< With `or` and `xor`, every weight is 1.
  uint64_t constant = 0;
  std::vector<Term> terms;
  std::vector<Keyed> keyed;
  std::vector<Factored> factored;
  unsigned gain = 0;  ///< What it does without, in the units of `LinearStep::reduction`.

  /// `start + weight * factor`
  uint64_t plus_product(uint64_t start, uint64_t weight, Integer factor) const;
  bool is_unit(uint64_t weight) const { return weight == 1 || weight == modulus - 1; }

  /// Moves terms into `keyed` and `factored`, where that pays.
  void group_terms(const Graph& old);
  bool is_worth_writing() const { return gain >= 2 || !keyed.empty() || !factored.empty(); }
  /// Gives a public value if the sum would not fit a word.
  Value write(const Graph& old, Rewriter& rewriter) const;

 private:
  bool wraps_by_itself() const { return (modulus & (modulus - 1)) == 0; }
  void group_by_key(const Graph& old);
  void group_by_factor(const Graph& old);
  Value write_terms(Rewriter& rewriter, const std::vector<Term>& some, Value start, uint8_t width) const;
};

}  // namespace lutra::vm
