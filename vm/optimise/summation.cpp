// The choice of how to evaluate a sum.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "vm/optimise/fresh_sums.h"
#include "vm/optimise/rotated_sum.h"
#include "vm/optimise/sums.h"
#include "vm/optimise/tables.h"

namespace lutra::vm {
namespace {

/// The tallest column that diagrams are tried on.
constexpr size_t kMostRows = 4;
/// What each bit of an operand may add to a sum's diagrams before cutting it is cheaper.
constexpr size_t kNodesABit = 40;
/// About how many tables a term of a rotated sum turns.
constexpr size_t kTablesATerm = 3;

constexpr unsigned whole_digits(unsigned bits) { return bits + bits % 2; }

/// The lowest column from which on all are alike.
unsigned column_of_sign(Weight value) { return columns_needed(is_negative(value) ? ~value : value); }

std::vector<Edge> ripple(Words& words, const Sum& sum, unsigned columns) {
  Diagrams& diagrams = words.circuit().diagrams;
  std::vector<std::vector<Edge>> entries(columns + 1);
  Weight constant = sum.constant;
  for (const Sum::Term& term : sum.terms) {
    for_each_signed_bit(term.weight, columns, [&](unsigned column, bool negative) {
      const Edge a = words.at(term.a, column);
      entries[column].push_back(diagrams.both(a, words.at(term.b, column)) ^ negative);
      if (negative) constant -= weight_of_column(column);  // -t = (1 - t) - 1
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

std::optional<Word> try_diagrams(Words& words, Sum& sum, const SumShape& shape) {
  std::vector<Word*> operands;
  operands.reserve(sum.sources.size());
  for (Word& source : sum.sources) operands.push_back(&source);
  std::vector<Edge> edges;
  if (!words.attempt(operands, kNodesABit, false, [&] { return ripple(words, sum, shape.bits); }, edges))
    return std::nullopt;
  Word word(shape.columns);
  for (unsigned i = 0; i < shape.bits; ++i) word.bits[i] = {edges[i], static_cast<int>(i)};
  for (const Word& source : sum.sources) word.extra_cmuxes = std::max(word.extra_cmuxes, source.extra_cmuxes);
  return word;
}

/// In a ripple each term steers a CMux for each value of the carry and of its column so far. The result is
/// still a diagram, which if it is short may be computed on with no refresh.
bool is_ripple_cheaper(Words& words, const Sum& sum, const SumShape& shape,
                       const std::vector<size_t>& heights) {
  constexpr unsigned kShallowBits = 16;
  const Diagrams& diagrams = words.circuit().diagrams;
  size_t cost = 0;
  for (const Sum::Term& term : sum.terms) {
    const size_t depth = diagrams.depth(term.a.edge) + diagrams.depth(term.b.edge);
    if (depth > words.circuit().budget() / 2) return true;  // It will be cut, and cannot be turned as it is.
    for_each_signed_bit(term.weight, shape.columns, [&](unsigned column, bool) {
      cost += (2 * heights[column] + (column > 0 ? heights[column - 1] : 0)) * depth;
    });
  }
  const unsigned bits = shape.bits - shape.first;
  const size_t spared = shape.bits_wanted && bits <= kShallowBits ? bits * kRefreshCmuxes / 2 : 0;
  return cost <= RotatedSum(words, sum, shape).cost() + spared;
}

/// A word that a condition has masked is a row of products with it, which need only one CMux by the
/// condition.
void factor_masks(Diagrams& diagrams, Sum& sum) {
  for (Sum::Term term : std::exchange(sum.terms, {})) {
    const Edge edge = term.a.edge;
    if (term.b.edge == kTrue && diagrams.height(edge) == 2 &&
        (diagrams.low(edge) == kFalse || diagrams.high(edge) == kFalse)) {
      const bool if_clear = diagrams.high(edge) == kFalse;
      term.a = {diagrams.literal(diagrams.selector(edge), Diagrams::kCondition) ^ if_clear};
      term.b = {if_clear ? diagrams.low(edge) : diagrams.high(edge)};
    }
    sum.add_term(term.a, term.b, term.weight);
  }
}

/// Charges a sum's use of an open cut to it. No one sum may be worth its refresh, where several are.
bool pays_off_refresh(Circuit& circuit, Edge factor, double affordable_depth) {
  if (is_constant(factor) || circuit.diagrams.is_composite(factor)) return false;
  float& paid = circuit.cuts[circuit.diagrams.selector(factor) / 2].refresh_paid;
  paid += static_cast<float>((circuit.diagrams.depth(factor) - 1) / affordable_depth);
  return paid >= 1;
}

/// Commits to the refresh of each factor whose diagram would cost more, in CMuxes and in noise.
void refresh_deep_factors(Circuit& circuit, const Sum& sum, unsigned columns) {
  std::unordered_map<Edge, size_t> uses;
  for (const Sum::Term& term : sum.terms) {
    if (circuit.diagrams.depth(term.a.edge) + circuit.diagrams.depth(term.b.edge) <= 2) continue;
    for_each_signed_bit(term.weight, columns,
                        [&](unsigned, bool) { ++uses[term.a.edge], ++uses[term.b.edge]; });
  }
  for (const Sum::Term& term : sum.terms) {
    for (const Edge factor : {term.a.edge, term.b.edge}) {
      const auto found = uses.find(factor);
      if (found == uses.end()) continue;
      const double affordable = 1.0 * kRefreshCmuxes / static_cast<double>(kTablesATerm * found->second);
      const double most = std::min(1 + affordable, circuit.budget() / 4);
      circuit.flatten(std::array{factor}, pays_off_refresh(circuit, factor, affordable) ? 1 : most);
      uses.erase(found);
    }
  }
}

/// Its distinct bits, or more than a table takes.
std::vector<Bit> factors_of(const Sum& sum) {
  std::vector<Bit> factors;
  for (size_t i = 0; i < sum.terms.size() && factors.size() <= kMostTabulatedBits; ++i) {
    for (const Bit bit : {sum.terms[i].a, sum.terms[i].b}) {
      if (bit.edge != kTrue && std::ranges::find(factors, bit.edge, &Bit::edge) == factors.end())
        factors.push_back(bit);
    }
  }
  return factors;
}

/// The sum at each value of its factors, for 64 columns at most. Each factor doubles the table, by adding a
/// linear form of those before.
std::vector<uint64_t> tabulate(const Sum& sum, const std::vector<Bit>& factors, const SumShape& shape) {
  const auto place = [&](Bit bit) -> size_t {
    return std::ranges::find(factors, bit.edge, &Bit::edge) - factors.begin();
  };
  std::array<std::array<uint64_t, kMostTabulatedBits>, kMostTabulatedBits> weights = {};
  for (const Sum::Term& term : sum.terms) {
    const size_t a = place(term.a);
    const size_t b = term.b.edge == kTrue ? a : place(term.b);
    weights[std::max(a, b)][std::min(a, b)] += static_cast<uint64_t>(term.weight);
  }
  std::vector<uint64_t> totals(size_t{1} << factors.size());
  totals[0] = static_cast<uint64_t>(sum.constant);
  for (size_t factor = 0; factor < factors.size(); ++factor) {
    uint64_t* const upper = &totals[size_t{1} << factor];
    upper[0] = weights[factor][factor];
    for (size_t other = 0; other < factor; ++other) {
      for (size_t i = 0; i < size_t{1} << other; ++i)
        upper[(size_t{1} << other) + i] = upper[i] + weights[factor][other];
    }
    for (size_t i = 0; i < size_t{1} << factor; ++i) upper[i] += totals[i];
  }
  const auto kept = static_cast<uint64_t>(low_columns(shape.bits));
  for (uint64_t& total : totals) total = (total & kept) >> shape.first;
  return totals;
}

/// All its columns; those below `shape.first` mean nothing.
Word evaluate_columns(Words& words, Sum& sum, const SumShape& shape) {
  sum.collect(words, shape.columns);
  total_fresh_terms(words, sum, shape.columns);
  if (sum.terms.empty()) {
    const Word low = Word::constant(64, static_cast<uint64_t>(sum.constant));
    return low.joined(Word::constant(64, static_cast<uint64_t>(sum.constant >> 64))).slice(0, shape.columns);
  }
  const std::vector<size_t> heights = sum.heights(shape.columns);
  const size_t rows = std::ranges::max(heights);
  if (rows <= 2 || (rows <= kMostRows && is_ripple_cheaper(words, sum, shape, heights))) {
    if (std::optional<Word> word = try_diagrams(words, sum, shape)) return *std::move(word);
    sum.collect(words, shape.columns);
  }
  prepare_for_rotation(words, sum, shape.columns);
  const RotatedSum rotated(words, sum, shape);
  const std::vector<Bit> factors = factors_of(sum);
  const unsigned width = shape.bits - shape.first;
  // A table of a byte costs no more than turning, and its bits may need no refresh.
  if (shape.columns <= 64 && factors.size() <= kMostTabulatedBits &&
      (factors.size() <= 8 || table_cost(factors.size(), width) < rotated.cost())) {
    PackedTable table(words.circuit(), tabulate(sum, factors, shape));
    return look_up(words, table, factors, width, use_of(shape.bits_wanted))
        .slice(-static_cast<int>(shape.first), shape.columns);
  }
  return rotated.build();
}

}  // namespace

void prepare_for_rotation(Words& words, Sum& sum, unsigned columns) {
  factor_masks(words.circuit().diagrams, sum);
  sum.cut(words, columns);
  refresh_deep_factors(words.circuit(), sum, columns);
}

Word evaluate(Words& words, Sum sum, unsigned first, unsigned width, bool bits_wanted) {
  if (first % 2 == 1 && first + width < kMostColumns) sum.scale(2), ++first;  // So that digits stay whole.
  const unsigned end = first + width;
  sum.collect(words, end);
  words.circuit().effort.spend(sum.terms.size());
  SumShape shape{first, whole_digits(end), whole_digits(end), bits_wanted};

  if (const std::optional<Sum::Range> range = sum.range(end, false)) {
    const unsigned bits = columns_needed(range->least + range->span);
    if (bits <= first) return Word(width);
    sum.extend(end, false);
    shape.bits = bits;
    shape.columns = whole_digits(bits);
  } else if (const std::optional<Sum::Range> both = sum.range(end, true)) {
    const unsigned sign = std::max(column_of_sign(both->least), column_of_sign(both->least + both->span));
    // For a word that is only moved, a whole digit of signs is repeated, which needs no refresh.
    const unsigned repeated = bits_wanted ? sign : whole_digits(sign);
    if (repeated + 2 < end) {
      shape.first = std::min(first, repeated & ~1U);
      shape.columns = whole_digits(repeated + 1);
      shape.bits = bits_wanted ? repeated + 1 : shape.columns;
      Word word = evaluate_columns(words, sum, shape).slice(0, end);
      for (unsigned i = repeated; i < end; ++i)
        word.bits[i] = word.bits[repeated + (bits_wanted ? 0 : i % 2)];
      return word.slice(first, width);
    }
  }
  return evaluate_columns(words, sum, shape).slice(first, width);
}

}  // namespace lutra::vm
