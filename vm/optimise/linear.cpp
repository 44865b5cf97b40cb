// The instructions that sums pass through.
#include "vm/optimise/linear.h"

#include <algorithm>
#include <utility>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

using isa::Op;

/// How many terms more cost as much as to evaluate the sum and refresh its digits.
size_t terms_spared(const LazyWord& number) {
  unsigned bits = number.columns();
  for (const bool is_signed : {false, true}) {
    if (const auto range = number.sum->range(number.word.width, is_signed))
      bits = std::min(bits, columns_needed(range->span));
  }
  return (bits + 1) / 2 * kRefreshCmuxes / kCmuxesATerm;
}

/// Whether it is a sum that may be rewritten term by term: there is a bound on the work of that.
bool is_rewritable(const LazyWord& number) {
  constexpr size_t kMostRewritten = 1 << 14;
  return number.sum && number.sum->terms.size() <= kMostRewritten;
}

size_t count_powers(const Sum& sum, Weight factor, unsigned width) {
  size_t count = 0;
  for (const Sum::Term& term : sum.terms)
    for_each_signed_bit(term.weight * factor, width, [&](unsigned, bool) { ++count; });
  return count;
}

Sum scaled(Words& words, LazyWord& number, Weight factor) {
  const unsigned width = number.word.width;
  const bool spreads =
      columns_set(factor & low_columns(width)) > 1 && columns_set(-factor & low_columns(width)) > 1;
  if (!is_rewritable(number) || (spreads && count_powers(*number.sum, factor, width) >
                                                count_powers(*number.sum, 1, width) + terms_spared(number)))
    number.force(words);
  Sum sum = number.take_sum(words);
  sum.scale(factor);
  return sum;
}

/// Whether to multiply out the square of a sum of bits takes fewer terms than its refresh is worth.
bool is_worth_expanding(Words& words, LazyWord& number) {
  if (!is_rewritable(number) || !number.usage.squared || number.usage.users != 2) return false;
  Sum& sum = *number.sum;
  sum.collect(words, number.word.width);
  const auto is_selector = [&](const Sum::Term& term) {
    return term.b.edge == kTrue && words.circuit().diagrams.depth(term.a.edge) == 1;
  };
  const size_t powers = count_powers(sum, 1, number.word.width);
  return std::ranges::all_of(sum.terms, is_selector) && powers * powers / 2 < terms_spared(number);
}

Sum square_of(const Sum& root) {
  Sum square{.constant = root.constant * root.constant, .sources = root.sources};
  for (size_t i = 0; i < root.terms.size(); ++i) {
    const Sum::Term& term = root.terms[i];
    square.add_term(term.a, {kTrue}, term.weight * (term.weight + 2 * root.constant));
    for (size_t j = 0; j < i; ++j)
      square.add_term(term.a, root.terms[j].a, 2 * term.weight * root.terms[j].weight);
  }
  return square;
}

Sum product(Words& words, const isa::Signature& signature, LazyWord& x, LazyWord& y) {
  const bool is_signed = isa::is_signed(signature.op);
  const unsigned width = signature.operands[0];
  for (const auto& [factor, other] : {std::pair(y.value(), &x), std::pair(x.value(), &y)}) {
    if (!factor) continue;
    if (signature.op == Op::Mul) return scaled(words, *other, isa::as_signed(*factor, width));
    if (other->sum && other->sum->terms.size() < terms_spared(*other) &&
        other->sum->extend(width, is_signed)) {
      Sum sum = other->take_sum(words);
      sum.scale(is_signed ? Weight(isa::as_signed(*factor, width)) : Weight(*factor));
      return sum;
    }
  }
  if (&x == &y && is_worth_expanding(words, x)) return square_of(*x.sum);
  const Word& left = x.force(words);
  return Sum::product(words, left, y.force(words), is_signed, signature.width);
}

/// `condition ? number : 0`, for a sum of which that is a part.
std::optional<Sum> masked(Words& words, LazyWord& condition, bool if_set, LazyWord& number) {
  if (!number.sum || number.sum->terms.size() > 2 * terms_spared(number)) return std::nullopt;
  const auto is_masked_often = [&](const Sum::Term& term) {
    return words.circuit().diagrams.height(term.a.edge) > 2;
  };
  const Bit set = words.any(condition.force(words));
  if (!number.sum) return std::nullopt;
  number.sum->cut(words, number.word.width);
  if (std::ranges::any_of(number.sum->terms, is_masked_often)) return std::nullopt;
  Sum sum = number.take_sum(words);
  sum.mask(words, if_set ? set : inverse(set));
  return sum;
}

std::optional<Sum> sum_of(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                          const LazyWord& result) {
  LazyWord& x = *operands[0];
  LazyWord& y = *operands[1];
  const Op op = signature.op;
  const unsigned wanted = result.usage.low_bits;
  if (op == Op::Add || op == Op::Sub) {
    Sum sum = op == Op::Add ? y.take_sum(words) : scaled(words, y, -1);
    sum.add(x.take_sum(words));
    return sum;
  }
  if (op == Op::Neg) return scaled(words, x, -1);
  if (op == Op::Popcnt) return Sum::of_bit_count(x.force(words));
  if (op == Op::Mul || op == Op::Mulw || op == Op::Smulw) return product(words, signature, x, y);
  if (op == Op::Csel && result.usage.sums == result.usage.users) {
    if (operands[2]->value() == 0) return masked(words, x, true, y);
    if (y.value() == 0) return masked(words, x, false, *operands[2]);
  }

  // On a word these are wiring, and it adds as it is; only a sum needs to stay one.
  if (!x.sum) return std::nullopt;
  if (op == Op::Lo || op == Op::Trunc) return x.take_sum(words);
  if (op == Op::Shl && y.value() && *y.value() < signature.width)
    return scaled(words, x, weight_of_column(*y.value()));
  if (op == Op::And && y.value() && (~*y.value() & isa::all_ones(wanted)) == 0) return x.take_sum(words);
  if ((op == Op::Zext || op == Op::Sext) &&
      (wanted <= x.word.width || (is_rewritable(x) && x.sum->extend(x.word.width, op == Op::Sext))))
    return x.take_sum(words);
  return std::nullopt;
}

}  // namespace

bool lower_as_sum(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                  LazyWord& result) {
  const auto terms_of = [](const LazyWord* part) { return part->sum ? part->sum->terms.size() : 0; };
  const LazyWord* const largest = *std::ranges::max_element(operands, {}, terms_of);
  const size_t terms = terms_of(largest);
  result.sum = sum_of(words, signature, operands, result);
  // A sum is evaluated as a whole, and charged to the line that gave it most of its terms.
  if (result.sum && terms > 0 && 2 * terms >= result.sum->terms.size()) result.line = largest->line;
  return result.sum.has_value();
}

std::optional<Bit> compare_sums(Words& words, Op comparison, LazyWord& x, LazyWord& y) {
  constexpr size_t kFewestRows = 4;  // Fewer are as well compared through their diagrams.
  if (comparison == Op::Eq || comparison == Op::Ne) return std::nullopt;
  const unsigned width = x.word.width;
  const bool is_signed = isa::is_signed(comparison);
  const auto is_tall = [&](LazyWord& number) {
    return is_rewritable(number) && std::ranges::max(number.sum->heights(width)) >= kFewestRows &&
           number.sum->extend(width, is_signed);
  };
  const std::array tall = {is_tall(x), is_tall(y)};
  if (!tall[0] && !tall[1]) return std::nullopt;
  Sum difference = tall[1] ? y.take_sum(words) : Sum::of(y.force(words), is_signed);
  difference.scale(-1);
  difference.add(tall[0] ? x.take_sum(words) : Sum::of(x.force(words), is_signed));
  const isa::Signature signature{comparison, 8, {8, 8}};
  const bool if_less = isa::evaluate(signature, {0, 1}) != 0;
  if (if_less == (isa::evaluate(signature, {0, 0}) != 0)) --difference.constant;  // Equal counts as less.
  const uint32_t user = words.circuit().set_line(tall[0] ? x.line : y.line);
  const Bit less = evaluate(words, std::move(difference), width, 2, true).bits[1];
  words.circuit().set_line(user);
  return if_less ? less : inverse(less);
}

bool is_worth_sharing(Words& words, LazyWord& number) {
  constexpr size_t kMostIdleSources = 16;
  if (is_worth_expanding(words, number)) return true;
  if (!is_rewritable(number) || number.usage.sums + number.usage.stores < number.usage.users) return false;
  number.sum->collect(words, number.word.width);
  // Terms may have cancelled, and words of selectors have nothing that could be cut.
  if (std::vector<Word>& sources = number.sum->sources; sources.size() > kMostIdleSources)
    std::erase_if(sources, [&](const Word& source) { return words.composite_bits(source) == 0; });
  const size_t copied = count_powers(*number.sum, 1, number.word.width) + number.sum->sources.size();
  return (number.usage.users - 1) * copied < terms_spared(number);
}

}  // namespace lutra::vm
