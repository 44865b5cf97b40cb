#pragma once

#include <functional>

#include "runtime/tree_bml/packing.h"
#include "runtime/tree_bml/tree.h"

namespace lutra::runtime::tree_bml {

/// A digit that is ready to drive blind rotations: under the small key, and modulo 2N.
struct SwitchedDigit {
  std::vector<uint32_t> turns;
  uint32_t body = 0;
  mutable uint64_t rotations = 0;  ///< How many it has steered.
};

/// An entry of a test polynomial: a public digit, plus small multiples of encrypted ones.
struct Entry {
  struct Term {
    const double* comb = nullptr;
    int factor = 0;
  };

  int constant = 0;
  std::array<Term, kBase - 1> terms{};
};

/// The four entries that a digit chooses among.
using Row = std::array<Entry, kBase>;

/// Evaluates trees on encrypted digits (Algorithm 5 of the Tree-BML paper). Every ciphertext is a digit times
/// kDigitScale, under the coefficients of the ring's key. It is thread-safe, and each call uses every core.
class Evaluator {
 public:
  static void write(files::Writer& writer, const Parameters& parameters, const GlweKey& ring,
                    std::span<const int8_t> small);

  Evaluator(files::Reader& reader, const Parameters& parameters);

  const Parameters& parameters() const { return parameters_; }
  const PackingKey& packing() const { return packing_; }

  /// The tree's results. The blind rotations that they take are added to `rotations`.
  std::vector<Lwe> evaluate(const Tree& tree, std::span<const Lwe> digits,
                            uint64_t* rotations = nullptr) const;

  std::vector<SwitchedDigit> switch_digits(std::span<const Lwe> digits) const;

  /// The multi-value bootstrap: whether the digit is at least 1, 2 and 3. Every public table of the digit is
  /// a sum of these steps.
  std::vector<Lwe> steps_of(const SwitchedDigit& digit) const;

  /// The entry that the digit picks in each row, 2^theta rows to a blind rotation. A digit d below zero picks
  /// entry d + 4, negated.
  std::vector<Lwe> choose(const SwitchedDigit& digit, std::span<const Row> rows) const;

  /// Adds test polynomial number `index` to a GLWE ciphertext that starts as zero. Called from several
  /// threads.
  using Fill = std::function<void(size_t index, double* ciphertext)>;

  /// Rotates `count` test polynomials by the digit, and extracts the same coefficients from each.
  std::vector<Lwe> rotate(const SwitchedDigit& digit, size_t count, const Fill& fill,
                          std::span<const unsigned> coefficients) const;

 private:
  Parameters parameters_;
  BootstrapKey bootstrap_;
  PackingKey packing_;
};

}  // namespace lutra::runtime::tree_bml
