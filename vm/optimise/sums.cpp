#include "vm/optimise/sums.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "vm/optimise/rotation.h"
#include "vm/optimise/tables.h"

namespace lutra::vm {
namespace {

/// More terms than this keep too many selectors alive, and leave rotation only narrow chunks.
constexpr size_t kMostTerms = 528;
/// The tallest column that diagrams are tried on.
constexpr size_t kMostRows = 4;
/// What each bit of an operand may add to a sum's diagrams before cutting it is cheaper.
constexpr size_t kNodesABit = 40;

uint32_t weight_of_bit(const Word& word, unsigned bit, bool is_signed) {
  return is_signed && bit + 1 == word.width ? -(1U << bit) : 1U << bit;
}

void add_term(Sum& sum, Bit a, Bit b, uint32_t weight) {
  if (a.edge == kFalse || b.edge == kFalse) return;
  if (a.edge == kTrue || (b.edge != kTrue && b.edge < a.edge)) std::swap(a, b);
  if (a.edge == kTrue) {
    sum.constant += weight;
  } else {
    sum.terms.push_back({a, a.edge == b.edge ? Bit{kTrue} : b, weight});
  }
}

/// Resolves cut bits, and leaves each bit or product once, sorted by its first factor.
void collect_terms(const Words& words, Sum& sum, unsigned columns) {
  for (const Sum::Term& term : std::exchange(sum.terms, {})) {
    add_term(sum, words.resolve(term.a), words.resolve(term.b), term.weight);
  }
  const auto factors = [](const Sum::Term& term) { return std::pair(term.a.edge, term.b.edge); };
  std::ranges::sort(sum.terms, {}, factors);
  for (size_t i = sum.terms.size(); i-- > 1;) {
    if (factors(sum.terms[i]) != factors(sum.terms[i - 1])) continue;
    sum.terms[i - 1].weight += std::exchange(sum.terms[i].weight, 0);
  }
  std::erase_if(sum.terms, [&](const Sum::Term& term) { return (term.weight & mask_of(columns)) == 0; });
}

/// Calls `visit(column, negative)` for the fewest powers of two that make up `weight`.
template <class Visit>
void for_each_signed_bit(uint32_t weight, unsigned columns, const Visit& visit) {
  for (uint64_t rest = weight & mask_of(columns); rest != 0;) {
    const unsigned column = std::countr_zero(rest);
    if (column >= columns) return;
    const bool negative = (rest >> column & 7) == 7 || ((rest >> column & 3) == 3 && column + 2 == columns);
    visit(column, negative);
    rest += negative ? uint64_t{1} << column : -(uint64_t{1} << column);
  }
}

size_t tallest_column(const Sum& sum, unsigned columns) {
  std::array<size_t, 32> heights = {};
  for (const Sum::Term& term : sum.terms) {
    for_each_signed_bit(term.weight, columns, [&](unsigned column, bool) { ++heights[column]; });
  }
  return std::ranges::max(heights);
}

std::vector<Edge> ripple(Words& words, const Sum& sum, unsigned columns) {
  Diagrams& diagrams = words.circuit().diagrams;
  std::vector<std::vector<Edge>> entries(columns + 1);
  uint32_t constant = sum.constant;
  for (const Sum::Term& term : sum.terms) {
    for_each_signed_bit(term.weight, columns, [&](unsigned column, bool negative) {
      const Edge a = words.at(term.a, column);
      entries[column].push_back(diagrams.both(a, words.at(term.b, column)) ^ negative);
      if (negative) constant -= 1U << column;  // -t = (1 - t) - 1
    });
  }
  std::vector<Edge> bits;
  for (unsigned column = 0; column < columns; ++column) {
    std::vector<Edge>& here = entries[column];
    if (constant >> column & 1) here.insert(here.begin(), kTrue);
    if (here.size() % 2 == 0) here.insert(here.begin(), kFalse);
    Edge total = here[0];
    for (size_t i = 1; i < here.size(); i += 2) {
      const Edge odd = diagrams.differ(total, here[i]);
      if (column + 1 < columns) entries[column + 1].push_back(diagrams.choose(odd, here[i + 1], total));
      total = diagrams.differ(odd, here[i + 1]);
    }
    bits.push_back(total);
  }
  return bits;
}

std::optional<Word> try_diagrams(Words& words, Sum& sum, unsigned first, unsigned width) {
  const size_t rows = tallest_column(sum, first + width);
  if (rows > kMostRows) return std::nullopt;
  std::vector<Word*> operands;
  operands.reserve(sum.sources.size());
  for (Word& source : sum.sources) operands.push_back(&source);
  const bool products =
      std::ranges::any_of(sum.terms, [](const Sum::Term& term) { return term.b.edge != kTrue; });
  std::vector<Edge> edges;
  const auto build = [&] { return ripple(words, sum, first + width); };
  if (!words.attempt(operands, kNodesABit, rows <= 2 && !products && first == 0, build, edges))
    return std::nullopt;
  Word word{width};
  for (unsigned i = 0; i < width; ++i) word.bits[i] = {edges[first + i], static_cast<int>(first + i)};
  for (const Word& source : sum.sources) word.rent = std::max(word.rent, source.rent);
  return word;
}

/// Its distinct bits, or more than 16 of them.
std::vector<Bit> factors_of(const Sum& sum) {
  std::vector<Bit> factors;
  for (size_t i = 0; i < sum.terms.size() && factors.size() <= 16; ++i) {
    for (const Bit bit : {sum.terms[i].a, sum.terms[i].b}) {
      if (bit.edge != kTrue && std::ranges::find(factors, bit.edge, &Bit::edge) == factors.end())
        factors.push_back(bit);
    }
  }
  return factors;
}

/// The sum at each value of its factors. Each factor doubles the table, by adding a linear form of those
/// before.
std::vector<uint16_t> tabulate(const Sum& sum, const std::vector<Bit>& factors, unsigned first,
                               unsigned width) {
  const auto place = [&](Bit bit) -> size_t {
    return std::ranges::find(factors, bit.edge, &Bit::edge) - factors.begin();
  };
  std::array<std::array<uint32_t, 16>, 16> weights = {};
  for (const Sum::Term& term : sum.terms) {
    const size_t a = place(term.a);
    const size_t b = term.b.edge == kTrue ? a : place(term.b);
    weights[std::max(a, b)][std::min(a, b)] += term.weight;
  }
  std::vector<uint32_t> totals(size_t{1} << factors.size());
  totals[0] = sum.constant;
  for (size_t factor = 0; factor < factors.size(); ++factor) {
    uint32_t* const upper = &totals[size_t{1} << factor];
    upper[0] = weights[factor][factor];
    for (size_t other = 0; other < factor; ++other) {
      for (size_t i = 0; i < size_t{1} << other; ++i)
        upper[(size_t{1} << other) + i] = upper[i] + weights[factor][other];
    }
    for (size_t i = 0; i < size_t{1} << factor; ++i) upper[i] += totals[i];
  }
  std::vector<uint16_t> values(totals.size());
  std::ranges::transform(totals, values.begin(),
                         [&](uint32_t total) { return total >> first & mask_of(width); });
  return values;
}

}  // namespace

Sum Sum::of(const Word& word, bool is_signed) {
  Sum sum{.sources = {word}};
  for (unsigned i = 0; i < word.width; ++i)
    add_term(sum, word.bits[i], {kTrue}, weight_of_bit(word, i, is_signed));
  return sum;
}

Sum Sum::of_bit_count(const Word& word) {
  Sum sum{.sources = {word}};
  for (const Bit bit : word.used()) add_term(sum, bit, {kTrue}, 1);
  return sum;
}

Sum Sum::product(Words& words, Word x, Word y, bool is_signed) {
  // A factor's bits each steer a whole row or column of CMuxes, so only the shallowest are worth not
  // refreshing.
  const auto prepare = [&](Word& factor, const Word& other) {
    if (std::ranges::count_if(other.used(), [](Bit bit) { return !is_constant(bit.edge); }) < 2) return;
    words.cut(factor);
    for (const Bit bit : factor.used()) words.circuit().flatten(std::array{bit.edge}, 2);
  };
  prepare(x, y);
  prepare(y, x);
  Sum sum{.sources = {x, y}};
  for (unsigned i = 0; i < x.width; ++i) {
    for (unsigned j = 0; j < y.width; ++j) {
      add_term(sum, x.bits[i], y.bits[j], weight_of_bit(x, i, is_signed) * weight_of_bit(y, j, is_signed));
    }
  }
  return sum;
}

void Sum::scale(uint32_t factor) {
  constant *= factor;
  for (Term& term : terms) term.weight *= factor;
}

void Sum::add(Sum other) {
  if (other.terms.size() > terms.size()) std::swap(*this, other);
  constant += other.constant;
  terms.insert(terms.end(), other.terms.begin(), other.terms.end());
  if (!other.terms.empty()) sources.insert(sources.end(), other.sources.begin(), other.sources.end());
}

bool Sum::stays_below(unsigned width) const {
  uint64_t most = constant;
  for (const Term& term : terms) most += term.weight;
  return most >> width == 0;
}

bool can_join(Words& words, const Sum& x, const Sum& y, unsigned width) {
  // Rotation must always be able to fall back on chunks of two columns.
  const Circuit& circuit = words.circuit();
  const double deepest = circuit.budget() / 5;  // A deeper bit gets refreshed.
  std::array<double, 8> depths = {};
  std::array<size_t, 8> counts = {};
  size_t terms = 0;
  for (const Sum* sum : {&x, &y}) {
    for (const Sum::Term& term : sum->terms) {
      const uint32_t size = size_of_weight(term.weight, width);
      terms += size != 0;
      const double depth = circuit.diagrams.depth(term.a.edge) + circuit.diagrams.depth(term.b.edge);
      for (uint32_t rest = size; rest != 0;) {
        const unsigned pair = std::countr_zero(rest) / 2;
        depths[pair] += depth > deepest ? 2 : depth;
        ++counts[pair];
        rest &= ~(3U << 2 * pair);
      }
    }
  }
  return terms <= kMostTerms && std::ranges::max(depths) <= 0.85 * circuit.budget() &&
         std::ranges::max(counts) < kDegree / 4;
}

Word evaluate(Words& words, Sum sum, unsigned first, unsigned width, bool bits_wanted) {
  collect_terms(words, sum, first + width);
  if (const std::optional<Word> word = try_diagrams(words, sum, first, width)) return *word;
  for (Word& source : sum.sources) words.cut(source);
  collect_terms(words, sum, first + width);
  const Rotation rotation(words, sum, first, width);
  const std::vector<Bit> factors = factors_of(sum);
  // A table of a byte costs no more than turning, and its bits may need no refresh.
  if (factors.size() <= 8 || (factors.size() <= 16 && table_cost(factors.size(), width) < rotation.cost())) {
    return look_up(words, tabulate(sum, factors, first, width), factors, width, use_of(bits_wanted));
  }
  return rotation.build();
}

}  // namespace lutra::vm
