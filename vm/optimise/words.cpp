// A word's two forms, and the ways between them.
#include "vm/optimise/words.h"

#include <algorithm>

namespace lutra::vm {
namespace {

/// Inverting the high bit negates a digit.
Turned signed_as(Edge high, Turned digit) { return high & 1 ? negated(digit) : digit; }

}  // namespace

Word Word::constant(unsigned width, uint64_t value) {
  Word word(width);
  for (unsigned i = 0; i < width; ++i, value >>= 1) word.bits[i].edge = value & 1;
  return word;
}

Word Word::of(Bit bit, unsigned width) {
  Word word(width);
  word.bits[0] = bit;
  return word;
}

Word Word::pair(Bit low, Bit high) {
  Word word(2);
  word.bits = {low, high};
  return word;
}

Word Word::slice(int from, unsigned to, Bit fill) const {
  Word word(to);
  word.unrefreshed = unrefreshed;
  word.extra_cmuxes = extra_cmuxes;
  for (int i = std::max(0, -from); i < static_cast<int>(to); ++i) {
    word.bits[i] = from + i < static_cast<int>(width) ? bits[from + i] : fill;
  }
  return word;
}

Word Word::joined(const Word& high) const {
  Word word = slice(0, width + high.width);
  word.unrefreshed |= high.unrefreshed;
  word.extra_cmuxes = std::max(extra_cmuxes, high.extra_cmuxes);
  std::ranges::copy(high.used(), word.bits.begin() + width);
  return word;
}

unsigned Word::secret_bits() const {
  return std::ranges::count_if(used(), [](Bit bit) { return !is_constant(bit.edge); });
}

unsigned Word::significant_bits() const {
  unsigned count = width;
  while (count > 0 && bits[count - 1].edge == kFalse) --count;
  return count;
}

unsigned Word::signed_bits() const {
  unsigned count = width;
  while (count > 1 && bits[count - 2].edge == bits[count - 1].edge) --count;
  return count;
}

std::optional<uint64_t> Word::value() const {
  if (secret_bits() > 0) return std::nullopt;
  uint64_t all = 0;
  for (unsigned i = 0; i < width; ++i) all |= uint64_t{bits[i].edge} << i;
  return all;
}

Word Word::inverted() const {
  Word word = *this;
  for (unsigned i = 0; i < width; ++i) word.bits[i] = inverse(bits[i]);
  return word;
}

Bit Words::resolve(Bit bit) const {
  if (!diagrams_.is_composite(bit.edge)) return bit;
  const Bit* const found = cut_bits_.find(bit.edge & ~1U);
  return found == nullptr ? bit : Bit{found->edge ^ (bit.edge & 1), found->position};
}

Edge Words::at(Bit bit, int position) {
  bit = resolve(bit);
  if (is_constant(bit.edge)) return bit.edge;
  if (diagrams_.is_composite(bit.edge)) return diagrams_.shift(bit.edge, position - bit.position);
  return diagrams_.literal(diagrams_.selector(bit.edge), position) ^ (bit.edge & 1);
}

unsigned Words::composite_bits(const Word& word) const {
  return std::ranges::count_if(word.used(),
                               [&](Bit bit) { return diagrams_.is_composite(resolve(bit).edge); });
}

void Words::remember(Edge low, Edge high, Turned digit) {
  known_digits_.try_emplace(key_of_digit(low, high), signed_as(high, digit));
}

Turned Words::build_digit(Edge low, Edge high) {
  circuit_.flatten(std::array{low, high}, circuit_.budget() * kDigitShare);
  return circuit_.digit(low, high);
}

Turned Words::digit(const Word& word, unsigned index, double most_noise) {
  const std::array<Bit, 2> given = {word.bits[2 * index], word.bits[2 * index + 1]};
  const auto find = [&](Edge low, Edge high, Turned& digit) {
    const Turned* const found = known_digits_.find(key_of_digit(low, high));
    if (found != nullptr) digit = signed_as(high, *found);
    return found != nullptr;
  };
  std::array<Edge, 2> edges = {resolve(given[0]).edge, resolve(given[1]).edge};
  Turned digit;
  const bool known = find(edges[0], edges[1], digit) || find(given[0].edge, given[1].edge, digit);
  if (!known) {
    edges = {add_up_parity(given[0]).edge, add_up_parity(given[1]).edge};
    remember(edges[0], edges[1], digit = build_digit(edges[0], edges[1]));
  }
  if (circuit_.noise(digit) <= most_noise) return digit;

  // Building it anew from its selectors leaves the noise behind. Shallow diagrams will do as they are.
  if (diagrams_.depth(edges[0]) + diagrams_.depth(edges[1]) > most_noise / 4) {
    Word pair = Word::pair(given[0], given[1]);
    cut_digit(pair, 0);
    edges = {pair.bits[0].edge, pair.bits[1].edge};
    circuit_.flatten(edges, 0);
  }
  digit = build_digit(edges[0], edges[1]);
  known_digits_[key_of_digit(edges[0], edges[1])] = signed_as(edges[1], digit);
  return digit;
}

Digits Words::digits(const Word& word, double most_noise) {
  Digits digits(word.digits());
  std::vector<unsigned> group;
  double group_noise = 0;
  const auto gather = [&] {
    std::vector<Turned> terms;
    terms.reserve(group.size());
    for (const unsigned index : group) terms.push_back(turned(digits[index], place_of_digit(index)));
    const Turned sum = circuit_.add_disjoint(std::move(terms));
    for (const unsigned index : group) digits[index] = turned(sum, -place_of_digit(index));
    group.clear();
    group_noise = 0;
  };
  for (unsigned index = 0; index < word.digits(); ++index) {
    digits[index] = digit(word, index, most_noise);
    if (!circuit_.is_lone(digits[index])) continue;
    const double noise = circuit_.noise(digits[index]);
    if (!group.empty() && group_noise + noise > std::min(most_noise, circuit_.budget() / 4)) gather();
    group.push_back(index);
    group_noise += noise;
  }
  if (!group.empty()) gather();
  return digits;
}

Word Words::unknown(unsigned width) {
  Word word(width);
  for (unsigned i = 0; i < width; ++i) word.bits[i].edge = Circuit::kUndefined;
  return word;
}

void Words::bind(Word& word, unsigned index, const Circuit::Cut& cut) {
  Bit* const bits = &word.bits[2 * index];
  if (bits[0].edge != Circuit::kUndefined && bits[1].edge != Circuit::kUndefined) return;
  const auto [selector, is_new] = cut_digits_.try_emplace(key_of(cut.digit));
  if (is_new) {
    Circuit::Cut made = cut;
    if (!compose_) made.definitions = {Circuit::kUndefined, Circuit::kUndefined};
    made.single = bits[1].edge == kFalse;
    selector = circuit_.add_cut(made);
  }
  for (unsigned half = 0; half < 2; ++half) {
    if (bits[half].edge != Circuit::kUndefined) continue;
    const int position = 2 * index + half;
    bits[half] = {diagrams_.literal(selector + half, position), position};
  }
  remember(bits[0].edge, bits[1].edge, cut.digit);
}

Word Words::of_digits(Word known, const Digits& digits) {
  for (unsigned index = 0; index < known.digits(); ++index) bind(known, index, {.digit = digits[index]});
  known.unrefreshed = true;
  return known;
}

void Words::cut_digit(Word& word, unsigned index) {
  Bit* const bits = &word.bits[2 * index];
  const Word given = Word::pair(bits[0], bits[1]);
  std::array<Edge, 2> edges;
  for (unsigned half = 0; half < 2; ++half) edges[half] = (bits[half] = add_up_parity(bits[half])).edge;
  const std::array<bool, 2> open = {diagrams_.is_composite(edges[0]), diagrams_.is_composite(edges[1])};
  if (!open[0] && !open[1]) return;

  // A bit beside a selector is cut alone, unless the two are in a leaf already.
  const bool together =
      (open[0] && open[1]) || known_digits_.contains(key_of_digit(given.bits[0].edge, given.bits[1].edge));
  const unsigned first = together || open[0] ? 0 : 1;
  const Word source = together ? given : Word::of({edges[first] & ~1U}, 2);
  const Edge flip = together ? 0 : edges[first] & 1;
  const Turned leaf = digit(source, 0, std::numeric_limits<double>::infinity());
  const std::array<Edge, 2> definitions = {resolve(source.bits[0]).edge, resolve(source.bits[1]).edge};
  Word made = unknown(2);
  if (is_constant(definitions[1])) made.bits[1].edge = definitions[1];
  if (is_constant(definitions[0])) made.bits[0].edge = definitions[0];
  bind(made, 0, {.digit = leaf, .definitions = definitions});
  for (unsigned half = first; half < 2; ++half) {
    if (!open[half]) continue;
    bits[half] = {made.bits[half - first].edge ^ flip, made.bits[half - first].position};
    cut_bits_[edges[half] & ~1U] = {bits[half].edge ^ (edges[half] & 1), bits[half].position};
  }
  if (together) remember(bits[0].edge, bits[1].edge, leaf);
}

void Words::cut(Word& word) {
  for (unsigned index = 0; index < word.digits(); ++index) cut_digit(word, index);
  word.extra_cmuxes = 0;
}

Edge Words::condition(Bit bit) {
  Word word = Word::of(bit, 2);
  cut_digit(word, 0);
  return at(word.bits[0], Diagrams::kCondition);
}

}  // namespace lutra::vm
