#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "vm/optimise/circuit.h"
#include "vm/optimise/correlation.h"

namespace lutra::vm {

/// A secret or constant bit, and the significance for which its diagram was built.
struct Bit {
  Edge edge = kFalse;
  int position = 0;
};
constexpr Bit inverse(Bit bit) { return {inverse(bit.edge), bit.position}; }

/// Wiring only moves these bits about, and so costs nothing.
struct Word {
  /// Zero.
  explicit Word(unsigned length = 0) : width(length), bits(length + length % 2) {}

  unsigned width;
  std::vector<Bit> bits;     ///< Lowest first, and padded with 0 to whole digits.
  bool unrefreshed = false;  ///< It is only a leaf so far: reading a bit would cause a refresh.
  size_t extra_cmuxes = 0;   ///< What its users have paid for its not being cut.

  static Word constant(unsigned width, uint64_t value);
  static Word of(Bit bit, unsigned width);
  static Word pair(Bit low, Bit high);
  /// `to` bits from bit `from` on, which may be negative; `fill` stands past the top.
  Word slice(int from, unsigned to, Bit fill = {}) const;
  /// With `high` placed above it.
  Word joined(const Word& high) const;
  Word inverted() const;
  Bit sign() const { return bits[width - 1]; }
  std::span<const Bit> used() const { return std::span(bits).first(width); }
  unsigned digits() const { return (width + 1) / 2; }
  unsigned secret_bits() const;
  /// Without the zeros at its top.
  unsigned significant_bits() const;
  /// Without the copies of its sign.
  unsigned signed_bits() const;
  /// If it is public, and of 64 bits at most.
  std::optional<uint64_t> value() const;
};

/// A word's digits, each in the first coefficient of an operand.
using Digits = std::vector<Turned>;

/// Moves words between their two forms, diagrams and leaves, and does the operations that work on diagrams.
class Words {
 public:
  /// Without `compose` every diagram is a single selector, and every cut is a refresh.
  Words(Circuit& circuit, bool compose) : circuit_(circuit), diagrams_(circuit.diagrams), compose_(compose) {}

  Circuit& circuit() { return circuit_; }

  /// The selector that stands for `bit` if it has been cut; otherwise `bit`.
  Bit resolve(Bit bit) const;
  /// The diagram of `bit`, built for `position`.
  Edge at(Bit bit, int position);
  /// Makes each bit a selector, two to a digit.
  void cut(Word& word);
  /// One selector for `bit`, at the root of any diagram.
  Edge condition(Bit bit);
  unsigned composite_bits(const Word& word) const;

  /// Bits `2 index` and `2 index + 1` of `word` become those of `cut`, but for the constants among them.
  /// A bit to be filled in is `Circuit::kUndefined`.
  void bind(Word& word, unsigned index, const Circuit::Cut& cut);
  /// Notes that a leaf holds two bits, unless one is known to already.
  void remember(Edge low, Edge high, Turned digit);
  static Word unknown(unsigned width);
  /// A word that exists only as digits.
  Word of_digits(Word known, const Digits& digits);

  /// The digit in a leaf with at most `most_noise`, refreshed if need be. That is at least 2.
  Turned digit(const Word& word, unsigned index, double most_noise);
  /// All of them, in as few leaves as the noise allows.
  Digits digits(const Word& word, double most_noise);

  /// Notes that the selector `bit` is also in a leaf as 0 or 1/2, where it can be XORed by adding.
  /// `ancestry` is that of the functions which steered the leaf.
  void offer_top(Bit bit, Turned top, std::shared_ptr<const Ancestry> ancestry);

  Word bitwise(Word& x, Word& y, Edge (Diagrams::*operation)(Edge, Edge));
  Bit less(Word& x, Word& y, bool is_signed);
  Bit equal(Word& x, Word& y);
  Bit any(Word& x);
  /// `bits_wanted` says whether anything will compute on the result, rather than only move it.
  Word select(Bit condition, const Word& yes, const Word& no, bool bits_wanted);

  /// Runs `build` on the diagrams of `operands` as they are. If it makes too much, or its result has more
  /// than `nodes_a_bit` for each bit that a cut would take, cuts an operand and tries again.
  /// With nothing left to cut it fails, unless it is `certain` to be small.
  using Build = std::function<std::vector<Edge>()>;
  bool attempt(std::span<Word* const> operands, size_t nodes_a_bit, bool certain, const Build& build,
               std::vector<Edge>& result);

 private:
  /// Of the budget, for a digit that is built from diagrams.
  static constexpr double kDigitShare = 0.75;

  struct Top {
    Turned leaf;
    std::shared_ptr<const Ancestry> ancestry;
  };

  bool trial(size_t most_nodes, const Build& build, std::vector<Edge>& result);
  using Stage = std::function<Edge(bool is_top, Edge a, Edge b, Edge below)>;
  Bit compare(Word& x, Word& y, const Stage& stage, Edge start);
  /// Cuts a parity by adding up leaves if that is cheaper, and else just resolves it. One that `may_grow` is
  /// left while there is room for the noise of more.
  Bit add_up_parity(Bit bit, bool may_grow = false);
  /// The tallest diagram of which two still make a digit.
  unsigned most_height() const { return circuit_.budget() * kDigitShare / 2; }
  void cut_digit(Word& word, unsigned index);
  Turned build_digit(Edge low, Edge high);

  Circuit& circuit_;
  Diagrams& diagrams_;
  bool compose_;
  FlatMap<Bit> cut_bits_;                   ///< By the diagram, not inverted.
  FlatMap<Turned> known_digits_;            ///< By both bits, the high one not inverted.
  FlatMap<uint32_t> cut_digits_;            ///< The low selector of each leaf's digit.
  std::unordered_map<uint32_t, Top> tops_;  ///< By selector.
};

}  // namespace lutra::vm
