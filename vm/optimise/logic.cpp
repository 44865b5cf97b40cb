// The operations that compose diagrams, and the choice of when to stop composing and cut.
#include <algorithm>

#include "vm/optimise/words.h"

namespace lutra::vm {
namespace {

/// What it costs, in CMuxes, to refresh one bit of a word.
constexpr size_t kBitCost = kRefreshCmuxes / 2;
/// A diagram over selectors alone may have this many nodes for each bit of its operands.
constexpr size_t kFreeNodes = 12;
/// Partial results that a trial may make for each node that it may keep.
constexpr size_t kScraps = 4;

}  // namespace

bool Words::trial(size_t most_nodes, const Build& build, std::vector<Edge>& result) {
  diagrams_.begin_trial(kScraps * most_nodes);
  result = build();
  const bool failed = diagrams_.failed();
  diagrams_.end_trial();
  const auto is_low = [&](Edge edge) { return diagrams_.height(edge) <= most_height(); };
  return !failed && std::ranges::all_of(result, is_low) && diagrams_.count_unclaimed(result) <= most_nodes;
}

bool Words::attempt(std::span<Word* const> operands, size_t nodes_a_bit, bool certain, const Build& build,
                    std::vector<Edge>& result) {
  size_t bits = 0;
  size_t widest = 16;
  for (Word* word : operands) {
    bits += word->significant_bits();
    widest = std::max<size_t>(widest, word->width);
    // Composing costs more with every step, so a cut is due once it has cost half as much as one.
    if (2 * word->extra_cmuxes > kBitCost * composite_bits(*word)) cut(*word);
  }
  for (;;) {
    Word* largest = nullptr;
    size_t largest_size = 0;
    size_t open_bits = 0;
    for (Word* word : operands) open_bits += composite_bits(*word);
    if (open_bits == 0 && certain) return result = build(), true;
    if (trial(kFreeNodes * std::max(bits, widest) + nodes_a_bit * std::min(open_bits, 2 * widest), build,
              result))
      return true;
    for (Word* word : operands) {
      if (composite_bits(*word) == 0) continue;
      std::vector<Edge> edges;
      for (const Bit bit : word->used()) edges.push_back(resolve(bit).edge);
      const size_t size = 1 + diagrams_.count_unclaimed(edges);
      if (size > largest_size) largest = word, largest_size = size;
    }
    if (!largest) return false;
    cut(*largest);
    if (circuit_.effort.allowance() > 0) continue;
    for (Word* word : operands) cut(*word);
  }
}

Word Words::bitwise(Word& x, Word& y, Edge (Diagrams::*operation)(Edge, Edge)) {
  Word word(x.width);
  const auto build = [&] {
    std::vector<Edge> edges;
    for (unsigned i = 0; i < x.width; ++i) {
      // Nothing ripples here, so the bits keep their positions, and equal ones still cancel.
      const Bit a = resolve(x.bits[i]);
      const Bit b = resolve(y.bits[i]);
      edges.push_back((diagrams_.*operation)(a.edge, b.edge));
      const bool second = is_constant(a.edge) || (!is_constant(b.edge) && b.position == static_cast<int>(i));
      word.bits[i] = {edges.back(), second ? b.position : a.position};
    }
    return edges;
  };
  std::vector<Edge> edges;
  attempt(std::array{&x, &y}, kBitCost / 4, true, build, edges);
  for (unsigned i = 0; i < x.width; ++i) word.bits[i] = add_up_parity(word.bits[i], true);
  word.extra_cmuxes = std::max(x.extra_cmuxes, y.extra_cmuxes);
  word.unrefreshed = (x.unrefreshed || y.unrefreshed) && composite_bits(word) == 0;
  return word;
}

Bit Words::compare(Word& x, Word& y, const Stage& stage, Edge start) {
  const unsigned width = std::max(x.signed_bits(), y.signed_bits());
  const auto build = [&] {
    Edge below = start;
    for (unsigned i = 0; i < width; ++i) {
      // Where the noise leaves no room for the whole chain, its lower part is refreshed.
      if (!diagrams_.in_trial() && diagrams_.height(below) + 2 > most_height())
        below = at({condition({below})}, static_cast<int>(i) - 1);
      const Edge a = at(x.bits[i], i);
      below = stage(i + 1 == width, a, at(y.bits[i], i), below);
    }
    return std::vector{below};
  };
  std::vector<Edge> result;
  attempt(std::array{&x, &y}, kBitCost / 2, true, build, result);
  const size_t paid = diagrams_.claim(result[0]);
  const size_t open_x = composite_bits(x);
  const size_t open_y = composite_bits(y);
  const size_t usual = 3 * width;
  if (open_x + open_y > 0 && paid > usual) {
    x.extra_cmuxes += (paid - usual) * open_x / (open_x + open_y);
    y.extra_cmuxes += (paid - usual) * open_y / (open_x + open_y);
  }
  return {condition({result[0]}), 0};
}

Bit Words::less(Word& x, Word& y, bool is_signed) {
  return compare(
      x, y,
      [&](bool is_top, Edge a, Edge b, Edge below) {
        if (is_signed && is_top) std::swap(a, b);
        return diagrams_.choose(diagrams_.differ(a, b), b, below);
      },
      kFalse);
}

Bit Words::equal(Word& x, Word& y) {
  return compare(
      x, y,
      [&](bool, Edge a, Edge b, Edge below) {
        return diagrams_.choose(diagrams_.differ(a, b), kFalse, below);
      },
      kTrue);
}

Bit Words::any(Word& x) {
  const auto is_set = [](Bit bit) { return bit.edge != kFalse; };
  if (std::ranges::count_if(x.used(), is_set) == 1) return *std::ranges::find_if(x.used(), is_set);
  Word zero = Word::constant(x.width, 0);
  return inverse(equal(x, zero));
}

Word Words::select(Bit condition_bit, const Word& yes, const Word& no, bool bits_wanted) {
  // A flag that is only moved is its condition's own diagram.
  if (compose_ && !bits_wanted && yes.value() && no.value() &&
      std::minmax({*yes.value(), *no.value()}) == std::pair<uint64_t, uint64_t>(0, 1))
    return Word::of(*yes.value() == 1 ? condition_bit : inverse(condition_bit), yes.width);
  const Edge chooser = condition(condition_bit);
  if (is_constant(chooser)) return chooser == kTrue ? yes : no;

  Word word = unknown(yes.width);
  unsigned open_digits = 0;
  for (unsigned i = 0; i < word.width; ++i) {
    const Bit a = resolve(yes.bits[i]);
    const Bit b = resolve(no.bits[i]);
    if (a.edge == b.edge) word.bits[i] = a;
    if (is_constant(a.edge) && b.edge == inverse(a.edge)) word.bits[i] = {chooser ^ b.edge};
    if (i % 2 == 1 && std::max(word.bits[i].edge, word.bits[i - 1].edge) == Circuit::kUndefined)
      ++open_digits;
  }
  if (std::ranges::none_of(word.used(), [](Bit bit) { return bit.edge == Circuit::kUndefined; }) &&
      bits_wanted) {
    word.unrefreshed = yes.unrefreshed || no.unrefreshed;
    return word;
  }

  // Noise spent on a deep condition brings the refresh of every digit nearer.
  circuit_.flatten(std::array{chooser}, circuit_.budget() / std::max(open_digits, 5U));
  const double room = circuit_.budget() - diagrams_.depth(chooser);
  const Digits ones = digits(yes, room);
  const Digits zeros = digits(no, room);
  Digits chosen(word.digits());
  for (unsigned index = 0; index < word.digits(); ++index)
    chosen[index] = circuit_.branch(chooser, ones[index], zeros[index]);

  const unsigned sign = std::max(yes.signed_bits(), no.signed_bits()) - 1;
  const auto build = [&] {
    std::vector<Edge> edges;
    for (unsigned i = 0; i <= sign; ++i) {
      const Edge a = at(yes.bits[i], i);
      edges.push_back(diagrams_.choose(chooser, a, at(no.bits[i], i)));
    }
    return edges;
  };
  // A long chain of conditions would have to be refreshed one by one, where a leaf needs only its few digits.
  const auto is_long_chain = [&](Edge edge) {
    constexpr unsigned kShortestChain = 16;
    return diagrams_.depth(edge) > circuit_.budget() * kDigitShare / 2 && diagrams_.depth(chooser) > 1 &&
           diagrams_.height(edge) > kShortestChain + 2 * open_digits &&
           diagrams_.height(edge) > 2 * word.width;
  };
  std::vector<Edge> edges;
  if (compose_ && bits_wanted && !yes.unrefreshed && !no.unrefreshed &&
      trial(kBitCost / 2 * std::max({yes.secret_bits(), no.secret_bits(), 8U}), build, edges) &&
      std::ranges::none_of(edges, is_long_chain)) {
    for (unsigned i = 0; i < word.width; ++i) {
      const unsigned source = std::min(i, sign);
      if (word.bits[i].edge == Circuit::kUndefined) word.bits[i] = {edges[source], static_cast<int>(source)};
    }
    word.extra_cmuxes = std::max(yes.extra_cmuxes, no.extra_cmuxes);
  } else {
    word = of_digits(word, chosen);
  }
  // Copies of a sign, or of the high bits of a mark like INT_MAX, take one refresh.
  const auto repeats = [&](const Word& arm, unsigned i) {
    return arm.bits[i].edge == arm.bits[i - 2].edge && arm.bits[i + 1].edge == arm.bits[i - 1].edge;
  };
  for (unsigned i = 2; i + 1 < word.width && compose_; i += 2) {
    if (repeats(yes, i) && repeats(no, i)) std::copy_n(&word.bits[i - 2], 2, &word.bits[i]);
  }
  for (unsigned index = 0; index < word.digits(); ++index) {
    remember(word.bits[2 * index].edge, word.bits[2 * index + 1].edge, chosen[index]);
  }
  return word;
}

}  // namespace lutra::vm
