// The algebra of sums.
#include "vm/optimise/sums.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lutra::vm {
namespace {

/// A weight modulo 2^width as the integer nearest 0. Half the modulus is negative in a signed word.
Weight nearest_weight(Weight weight, unsigned width, bool is_signed) {
  const Weight half = weight_of_column(width - 1);
  weight &= low_columns(width);
  return weight > half || (is_signed && weight == half) ? weight | ~low_columns(width) : weight;
}

}  // namespace

void Sum::add_term(Bit a, Bit b, Weight weight) {
  if (a.edge == kFalse || b.edge == kFalse || a.edge == inverse(b.edge)) return;
  if (a.edge == kTrue || (b.edge != kTrue && b.edge < a.edge)) std::swap(a, b);
  if (a.edge == kTrue) {
    constant += weight;
  } else {
    terms.push_back({a, a.edge == b.edge ? Bit{kTrue} : b, weight});
  }
}

Sum Sum::of(const Word& word, bool is_signed) {
  Sum sum;
  for (unsigned i = 0; i < word.width; ++i) {
    const Weight weight = weight_of_column(i);
    sum.add_term(word.bits[i], {kTrue}, is_signed && i + 1 == word.width ? -weight : weight);
  }
  if (!sum.terms.empty()) sum.sources = {word};
  return sum;
}

Sum Sum::of_bit_count(const Word& word) {
  Sum sum{.sources = {word}};
  for (const Bit bit : word.used()) sum.add_term(bit, {kTrue}, 1);
  return sum;
}

Sum Sum::product(Words& words, Word x, Word y, bool is_signed, unsigned width) {
  // A factor's bits each steer a whole row or column of CMuxes, so only the shallowest are worth not
  // refreshing.
  const auto prepare = [&](Word& factor, const Word& other) {
    if (other.secret_bits() >= 2) {
      words.cut(factor);
      for (const Bit bit : factor.used()) words.circuit().flatten(std::array{bit.edge}, 2);
    }
    // The copies of an extended sign become one term.
    Sum linear = of(factor, is_signed);
    linear.collect(words, width);
    linear.terms.push_back({{kTrue}, {kTrue}, linear.constant});
    return linear.terms;
  };
  const std::vector<Term> rows = prepare(x, y);
  const std::vector<Term> columns = prepare(y, x);
  Sum sum{.sources = {x, y}};
  for (const Term& row : rows) {
    for (const Term& column : columns) {
      const Weight weight = row.weight * column.weight;
      if ((weight & low_columns(width)) != 0) sum.add_term(row.a, column.a, weight);
    }
  }
  return sum;
}

void Sum::scale(Weight factor) {
  constant *= factor;
  for (Term& term : terms) term.weight *= factor;
}

void Sum::add(Sum other) {
  if (other.terms.size() > terms.size()) std::swap(*this, other);
  constant += other.constant;
  terms.insert(terms.end(), other.terms.begin(), other.terms.end());
  std::ranges::move(other.sources, std::back_inserter(sources));
}

void Sum::mask(Words& words, Bit condition) {
  const Edge chooser = words.condition(condition);
  cut(words, kMostColumns);
  for (const Term& term : std::exchange(terms, {})) {
    // A factor that an earlier mask left is a chain of conditions, and stays one.
    add_term({words.circuit().diagrams.both(chooser, term.a.edge), term.a.position}, term.b, term.weight);
  }
  add_term({chooser}, {kTrue}, std::exchange(constant, 0));
}

void Sum::collect(const Words& words, unsigned width) {
  for (const Term& term : std::exchange(terms, {}))
    add_term(words.resolve(term.a), words.resolve(term.b), term.weight);
  const auto factors = [](const Term& term) { return std::pair(term.a.edge, term.b.edge); };
  std::ranges::stable_sort(terms, {}, factors);
  for (size_t i = terms.size(); i-- > 1;) {
    if (factors(terms[i]) == factors(terms[i - 1])) terms[i - 1].weight += std::exchange(terms[i].weight, 0);
  }
  std::erase_if(terms, [&](const Term& term) { return (term.weight & low_columns(width)) == 0; });
}

void Sum::cut(Words& words, unsigned width) {
  for (Word& source : sources) words.cut(source);
  collect(words, width);
}

std::optional<Sum::Range> Sum::range(unsigned width, bool is_signed) const {
  Range found{constant};
  for (const Term& term : terms) {
    const Weight weight = nearest_weight(term.weight, width, is_signed);
    const Weight size = is_negative(weight) ? -weight : weight;
    if (size > low_columns(width) - found.span) return std::nullopt;
    found.span += size;
    if (is_negative(weight)) found.least += weight;
  }
  found.least &= low_columns(width);
  const Weight from_bottom = is_signed ? found.least ^ weight_of_column(width - 1) : found.least;
  if (found.span > low_columns(width) - from_bottom) return std::nullopt;
  if (is_signed) found.least = nearest_weight(found.least, width, true);
  return found;
}

bool Sum::extend(unsigned width, bool is_signed) {
  const std::optional<Range> found = range(width, is_signed);
  if (!found) return false;
  constant = found->least;
  for (Term& term : terms) {
    term.weight = nearest_weight(term.weight, width, is_signed);
    if (is_negative(term.weight)) constant -= term.weight;
  }
  return true;
}

std::vector<size_t> Sum::heights(unsigned width) const {
  std::vector<size_t> counts(width);
  for (const Term& term : terms)
    for_each_signed_bit(term.weight, width, [&](unsigned column, bool) { ++counts[column]; });
  return counts;
}

}  // namespace lutra::vm
