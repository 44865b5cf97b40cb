// A fresh input holds each bit at scales down to 2^-16, so the server can form any sum S of such bits at the
// scale 4^-(j+1), with its weights rounded to 16 binary places. Less the digits below j, that is digit j of S
// in quarters of the torus, and a refresh reads it. Each digit's sum is formed anew, so no noise is
// magnified.
#include "vm/optimise/fresh_sums.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "vm/optimise/rotated_sum.h"

namespace lutra::vm {
namespace {

/// The places of a `step::Weigh`. Offsets and errors below are in its units.
constexpr unsigned kPlaces = 16;
constexpr double kDigitMargin = 1 << (kPlaces - 3);

/// So many digits below one are subtracted. Those lower still come to less than `kIgnoredDigits`.
constexpr unsigned kSubtractedDigits = 4;
constexpr double kIgnoredDigits = 1 << (kPlaces - 2 - 2 * kSubtractedDigits);
/// In CMuxes: two for each, whose deviations add, since equal inputs can give selectors equal errors.
constexpr double kSubtractionNoise = 2 * kSubtractedDigits * kSubtractedDigits;

constexpr double kExpansionCmuxes = kExpandBitTime / kCmuxTime;

struct FreshTerm {
  uint32_t selector;
  WeightedBit place;
  Weight weight;
  Bit bit;
};

/// `value` at the scale of the digit that ends at column `top`: the nearest whole units, and what is left
/// over.
std::pair<uint16_t, double> at_digit_scale(Weight value, unsigned top) {
  if (top <= kPlaces) return {static_cast<uint16_t>(value << (kPlaces - top)), 0};
  const unsigned shift = top - kPlaces;
  const double fraction =
      std::ldexp(static_cast<double>(value & low_columns(shift)), -static_cast<int>(shift));
  const bool up = fraction >= 0.5;
  return {static_cast<uint16_t>((value >> shift) + up), fraction - up};
}

/// What rounding the weights can put a digit off its place by, either way.
struct Drift {
  double up = kIgnoredDigits, down = 0;

  void add(double left_over) { (left_over < 0 ? up : down) += std::abs(left_over); }
  double middle() const { return (up - down) / 2; }
  /// Once it is centred by a constant, which is rounded too.
  double reach() const { return (up + down) / 2 + 1; }
};

/// In CMuxes, for a digit of `terms` that may be `offset` from its place. To narrow the margin by a factor is
/// to widen all the noise by it, so the offset counts as that much of the most that a refresh ever meets.
double noise_of_digit(const Circuit& circuit, size_t terms, double offset) {
  const runtime::lhe::NoiseModel& model = circuit.model();
  const double widening = std::pow(kDigitMargin / (kDigitMargin - offset), 2) - 1;
  const auto count = static_cast<double>(terms);
  return kSubtractionNoise +
         (count * count * model.weighed + widening * (model.switching + model.limit)) / circuit.unit();
}

/// Takes them out of the sum, in the order of their files.
std::vector<FreshTerm> take_fresh_terms(Circuit& circuit, Sum& sum) {
  std::vector<FreshTerm> fresh;
  std::erase_if(sum.terms, [&](const Sum::Term& term) {
    if (term.b.edge != kTrue || circuit.diagrams.is_composite(term.a.edge)) return false;
    const uint32_t selector = circuit.diagrams.selector(term.a.edge);
    const Circuit::Cut::Fresh* origin = circuit.cuts[selector / 2].fresh();
    if (origin == nullptr) return false;
    const bool inverted = (term.a.edge & 1) != 0;
    if (inverted) sum.constant += term.weight;
    const auto bit = static_cast<uint8_t>(2 * origin->digit + selector % 2);
    fresh.push_back({selector,
                     {origin->source, origin->byte, 0, bit},
                     inverted ? -term.weight : term.weight,
                     inverted ? inverse(term.a) : term.a});
    return true;
  });
  std::ranges::sort(fresh, {}, [](const FreshTerm& term) {
    return std::tuple(term.place.source, term.place.byte, term.place.bit);
  });
  return fresh;
}

/// How many of `terms`, from the first on, make a total whose digits all stay within the noise.
size_t longest_total(const Circuit& circuit, std::span<const FreshTerm> terms, unsigned columns) {
  std::vector<Drift> drifts(columns / 2);
  double reach = Drift().reach();
  for (size_t count = 0; count < terms.size(); ++count) {
    for (unsigned top = kPlaces + 2; top <= columns; top += 2) {
      drifts[top / 2 - 1].add(at_digit_scale(terms[count].weight, top).second);
      reach = std::max(reach, drifts[top / 2 - 1].reach());
    }
    if (reach > kMostDigitOffset || noise_of_digit(circuit, count + 1, reach) > circuit.budget())
      return count;
  }
  return terms.size();
}

/// Some terms as a number that is never negative: they come to `bits` bits from column `from` on, less
/// `offset`.
struct FreshTotal {
  FreshTotal(std::span<const FreshTerm> given, unsigned columns) : terms(given), from(columns) {
    Weight span = 0;
    for (const FreshTerm& term : terms) {
      const Weight up = term.weight & low_columns(columns);
      const Weight down = -term.weight & low_columns(columns);
      from = std::min(from, lowest_column(up) / 2 * 2);
      span += std::min({up, down, low_columns(columns) - span});
      if (down < up) offset += down;
    }
    bits = columns_needed(span) - from;
    is_modular = from + bits == columns;
  }

  unsigned digits() const { return (bits + 1) / 2; }

  std::span<const FreshTerm> terms;
  unsigned from, bits = 0;
  Weight offset = 0;
  bool is_modular = false;  ///< It has all the columns from `from` on, so any offset will do.
};

/// Each digit's refresh waits for the one below, which leaves a core idle; the more so, the longer the chain.
double cmuxes_of_chain(unsigned digits) { return digits * kRefreshCmuxes * (1.75 + digits / 64.0); }

float& expansion_paid(Circuit& circuit, const FreshTerm& term) {
  return circuit.cuts[term.selector / 2].expansion_paid[term.selector % 2];
}

/// The terms that are cheaper in a total than turning a table: all from some column on.
///
/// Turning needs a bit's selector, which later sums and other users then have for nothing. So its expansion
/// counts in favour of totals only until they have cost that much more than turning would have.
unsigned first_weighed_column(Words& words, const FreshTotal& all, unsigned columns) {
  Circuit& circuit = words.circuit();
  std::vector<double> heights(columns), turning(columns / 2), expanding(columns / 2);
  for (const FreshTerm& term : all.terms) {
    const unsigned digit = lowest_column(term.weight) / 2;
    const Weight size = std::min(term.weight & low_columns(columns), -term.weight & low_columns(columns));
    for (Weight rest = size; rest != 0; rest &= rest - 1) ++heights[lowest_column(rest)];
    for_each_signed_bit(term.weight, columns, [&](unsigned, bool) { ++turning[digit]; });
    expanding[digit] += kExpansionCmuxes * (1 - expansion_paid(circuit, term));
  }
  // A turn is one CMux, unless the columns may be too deep for one table. That is dear to work out, so it is
  // left where the expansions alone decide.
  double turn_cmuxes = 1;
  if (3 * std::ranges::max(heights) > circuit.budget() &&
      std::reduce(expanding.begin(), expanding.end()) < 2 * cmuxes_of_chain(all.digits())) {
    Sum alone;
    for (const FreshTerm& term : all.terms) alone.add_term(term.bit, {kTrue}, term.weight);
    turn_cmuxes = static_cast<double>(RotatedSum(words, alone, {0, columns, columns}).cost()) /
                  std::reduce(turning.begin(), turning.end());
  }
  const double weighing = weighing_seconds(all.terms.size()) / kCmuxTime;
  unsigned first = columns;
  double best_gain = 0, share = 0, turned = 0, expanded = 0;
  for (unsigned digits = 1; digits <= all.digits(); ++digits) {
    const unsigned digit = all.from / 2 + all.digits() - digits;
    turned += turn_cmuxes * turning[digit];
    expanded += expanding[digit];
    const double excess = cmuxes_of_chain(digits) + digits * weighing - turned;
    if (expanded - excess <= best_gain) continue;
    best_gain = expanded - excess;
    first = 2 * digit;
    share = excess > 0 ? excess / expanded : 0;
  }
  for (const FreshTerm& term : all.terms) {
    float& paid = expansion_paid(circuit, term);
    paid += (lowest_column(term.weight) < first ? 1 : static_cast<float>(share)) * (1 - paid);
  }
  return first;
}

/// Minus the digit of these two bits, which are in Gray code, in units of `unit`.
Turned minus_digit(Circuit& circuit, const Word& gray, unsigned unit) {
  const auto minus = [&](unsigned value) {
    return value == 0 ? circuit.zero()
                      : circuit.weigh({.constant = static_cast<uint16_t>(-(value * unit))}, 0);
  };
  const Edge low = gray.bits[0].edge;
  return circuit.branch(gray.bits[1].edge, circuit.branch(low, minus(2), minus(3)),
                        circuit.branch(low, minus(1), minus(0)));
}

/// The leaf of the digit after those that are `known`.
Turned next_digit(Circuit& circuit, const FreshTotal& total, std::span<const Word> known) {
  const unsigned top = total.from + 2 * known.size() + 2;
  LinearForm form;
  Drift drift;
  for (const FreshTerm& term : total.terms) {
    const auto [weight, left_over] = at_digit_scale(term.weight, top);
    drift.add(left_over);
    if (weight == 0) continue;
    form.push_back(term.place);
    form.back().weight = weight;
  }
  const auto [offset, left_over] = at_digit_scale(total.offset, top);
  const auto constant =
      static_cast<uint16_t>(offset + std::lround(kDigitMargin + left_over - drift.middle()));
  const double noise = noise_of_digit(circuit, form.size(), drift.reach());
  const auto number = static_cast<uint32_t>(circuit.forms.size());
  circuit.forms.push_back(std::make_shared<const LinearForm>(std::move(form)));

  std::vector<Turned> parts = {circuit.weigh({number, constant}, noise * circuit.unit())};
  for (unsigned below = 1; below <= std::min<size_t>(kSubtractedDigits, known.size()); ++below)
    parts.push_back(minus_digit(circuit, known[known.size() - below], 1U << (kPlaces - 2 - 2 * below)));
  return circuit.add(std::move(parts), noise, noise);
}

Word word_of_total(Words& words, const FreshTotal& total) {
  Word word(total.from + total.bits);
  std::vector<Word> known;
  for (unsigned column = total.from; column < word.width; column += 2) {
    Word gray = Words::unknown(2);
    words.bind(gray, 0, {.digit = next_digit(words.circuit(), total, known)});
    const auto position = static_cast<int>(column);
    word.bits[column] = {
        words.circuit().diagrams.differ(words.at(gray.bits[0], position), words.at(gray.bits[1], position)),
        position};
    if (column + 1 < word.width) word.bits[column + 1] = {words.at(gray.bits[1], position + 1), position + 1};
    known.push_back(std::move(gray));
  }
  return word;
}

}  // namespace

void total_fresh_terms(Words& words, Sum& sum, unsigned columns) {
  Circuit& circuit = words.circuit();
  const double most_saved = static_cast<double>(sum.terms.size()) * (kExpansionCmuxes + columns / 2.0);
  if (circuit.model().weight_bits < kPlaces || most_saved < cmuxes_of_chain(1)) return;
  Sum rest{sum.terms, sum.constant};
  const std::vector<FreshTerm> fresh = take_fresh_terms(circuit, rest);
  for (std::span<const FreshTerm> left = fresh; !left.empty();) {
    const size_t count = longest_total(circuit, left, columns);
    if (count == 0) return;
    circuit.effort.spend(count * columns / 8);
    const unsigned first = first_weighed_column(words, FreshTotal(left.first(count), columns), columns);
    std::vector<FreshTerm> weighed;
    for (const FreshTerm& term : left.first(count))
      lowest_column(term.weight) < first ? rest.add_term(term.bit, {kTrue}, term.weight)
                                         : weighed.push_back(term);
    left = left.subspan(count);
    if (weighed.empty()) continue;
    FreshTotal total(weighed, columns);
    if (total.is_modular) total.offset = rest.constant & ~low_columns(total.from);
    rest.constant -= total.offset;
    rest.add(Sum::of(word_of_total(words, total)));
  }
  if (rest.sources.empty()) return;
  // A word of fresh bits has nothing that could be cut.
  std::erase_if(sum.sources, [&](const Word& source) { return words.composite_bits(source) == 0; });
  rest.add({.sources = std::move(sum.sources)});
  sum = std::move(rest);
  sum.collect(words, columns);
}

}  // namespace lutra::vm
