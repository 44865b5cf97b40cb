#include <algorithm>
#include <bit>
#include <utility>

#include "isa/instructions.h"
#include "vm/optimise/arithmetic.h"
#include "vm/optimise/sums.h"

namespace lutra::vm::arithmetic {
namespace {

/// Of unsigned words, at the dividend's width. Only what is used is ever evaluated.
struct Division {
  Word quotient, remainder;
};

/// A table of these bits costs less than half a refresh.
constexpr unsigned kCheapTableBits = 14;

/// Short division: each table takes the remainder so far and the next few bits.
Division divide_by_tables(Words& words, const Word& x, uint64_t divisor) {
  const unsigned rest_bits = (std::bit_width(divisor - 1) + 1) / 2 * 2;
  Division result{Word(), Word(rest_bits)};
  for (unsigned left = (x.significant_bits() + 1) / 2 * 2; left > 0;) {
    const unsigned taken = std::min(left, kCheapTableBits - (result.quotient.width == 0 ? 0 : rest_bits));
    left -= taken;
    const Word both = look_up(words, {x.slice(left, taken), result.remainder}, rest_bits + taken, Use::Moving,
                              [&](Weight index) {
                                const auto part = static_cast<uint32_t>(index);
                                return (part / divisor & isa::all_ones(taken)) << rest_bits | part % divisor;
                              });
    result = {both.slice(rest_bits, taken).joined(result.quotient), both.slice(0, rest_bits)};
  }
  return {result.quotient.slice(0, x.width), result.remainder.slice(0, x.width)};
}

/// After Granlund and Montgomery: for x below 2^n and d at most 2^l, x / d is x ceil(2^(n + l) / d) >> (n +
/// l).
Division divide_by_reciprocal(Words& words, const Word& x, uint64_t divisor, bool bits_wanted) {
  const unsigned bits = x.significant_bits();
  const unsigned divisor_bits = std::bit_width(divisor);
  if (divisor_bits > bits) return {Word(x.width), x};
  Sum product = Sum::of(x);
  product.scale(weight_of_column(bits + divisor_bits) / divisor + 1);
  const Word quotient =
      evaluate(words, std::move(product), bits + divisor_bits, bits - divisor_bits + 1, bits_wanted)
          .slice(0, x.width);
  Sum rest = Sum::of(quotient);
  rest.scale(-Weight{divisor});
  rest.add(Sum::of(x));
  return {quotient, evaluate(words, std::move(rest), 0, (divisor_bits + 1) / 2 * 2, true).slice(0, x.width)};
}

/// Restoring division: the high byte by a table, and then a bit at a time.
Division divide_by_bits(Words& words, Word x, Word y) {
  words.cut(x);
  words.cut(y);
  const unsigned bits = std::max(x.significant_bits(), 8U);
  const unsigned divisor_bits = y.significant_bits();
  const Word top = x.slice(bits - 8, 8);
  const Word small = look_up(words, {top, y.slice(0, 8)}, 16, Use::Moving, [](Weight index) {
    const auto dividend = static_cast<uint8_t>(index);
    const auto divisor = static_cast<uint8_t>(index >> 8);
    return divisor == 0 ? 0xff00 | dividend : (dividend / divisor) << 8 | dividend % divisor;
  });
  Word high_y = y.slice(8, y.width - 8);
  const Word first = words.select(words.any(high_y), top.slice(0, 16), small, true);
  Word quotient = first.slice(8, 8).slice(8 - static_cast<int>(bits), x.width);
  Word rest = first.slice(0, 8);
  for (unsigned bit = bits - 8; bit-- > 0;) {
    words.circuit().effort.grant(x.width);
    // The remainder never exceeds the divisor, nor the part of x that has been brought down.
    const unsigned kept = std::min(bits - bit, divisor_bits);
    rest = Word::of(x.bits[bit], 1)
               .joined(rest.slice(0, std::min(bits - bit - 1, divisor_bits)))
               .slice(0, x.width);
    rest.unrefreshed = false;
    quotient.bits[bit] = inverse(words.less(rest, y, false));
    const Word less = subtract(words, rest.slice(0, kept), y.slice(0, kept));
    rest = words.select(quotient.bits[bit], less, rest.slice(0, kept), true);
  }
  Division result{quotient, rest.slice(0, x.width)};
  if (bits == x.width && divisor_bits >= bits) return result;
  const Bit divides = words.any(y);
  for (unsigned bit = bits; bit < x.width; ++bit) result.quotient.bits[bit] = inverse(divides);
  if (divisor_bits < bits) result.remainder = words.select(divides, result.remainder, x, false);
  return result;
}

Division divide_unsigned(Words& words, const Word& x, const Word& y, bool bits_wanted) {
  const std::optional<uint64_t> divisor = y.value();
  if (!divisor) return divide_by_bits(words, x, y);
  if (*divisor == 0) return {Word::constant(x.width, UINT64_MAX), x};
  if (std::has_single_bit(*divisor)) {
    const unsigned bits = std::countr_zero(*divisor);
    return {x.slice(bits, x.width), x.slice(0, bits).slice(0, x.width)};
  }
  if (*divisor >> (kCheapTableBits - 4) == 0) return divide_by_tables(words, x, *divisor);
  if (2 * x.significant_bits() < kMostColumns) return divide_by_reciprocal(words, x, *divisor, bits_wanted);
  return divide_by_bits(words, x, y);
}

/// By 2^bits, towards zero: a shift rounds a negative word down, and so too far unless it is exact.
Word divide_signed_by_power(Words& words, const Word& x, unsigned bits, bool wants_quotient,
                            bool bits_wanted) {
  Word low = x.slice(0, bits);
  Word sign = Word::of(x.sign(), 1);
  Word inexact = Word::of(words.any(low), 1);
  const Word too_far = words.bitwise(sign, inexact, &Diagrams::both);
  if (!wants_quotient) return low.slice(0, x.width, too_far.bits[0]);
  Sum sum = Sum::of(x.slice(bits, x.width, x.sign()));
  sum.add(Sum::of(too_far));
  return evaluate(words, std::move(sum), 0, x.width, bits_wanted);
}

}  // namespace

Word divide(Words& words, const isa::Signature& signature, Word& x, Word& y, bool bits_wanted) {
  using isa::Op;
  const Op op = signature.op;
  const bool wants_quotient = op == Op::Div || op == Op::Sdiv || op == Op::Div4;
  const Word divisor = op == Op::Div4 || op == Op::Mod4 ? y.slice(0, 4).slice(0, x.width) : y;
  const bool is_signed = isa::is_signed(op) && (x.sign().edge != kFalse || y.sign().edge != kFalse);
  const bool is_wiring = !is_signed && std::has_single_bit(divisor.value().value_or(0));
  const auto distinct_bits = [](const Word& word) { return word.slice(0, word.signed_bits()).secret_bits(); };
  if (!is_wiring && distinct_bits(x) + distinct_bits(divisor) <= kMostTabulatedBits) {
    // The copies of a sign stay copies of one selector.
    const auto cut = [&](const Word& word) {
      Word low = word.slice(0, word.signed_bits());
      words.cut(low);
      return low.slice(0, word.width, low.sign());
    };
    const Word dividend = cut(x);
    return by_meaning(words, signature, dividend, cut(divisor), bits_wanted);
  }
  if (!is_signed) {
    const Division result = divide_unsigned(words, x, divisor, bits_wanted || !wants_quotient);
    return wants_quotient ? result.quotient : result.remainder;
  }
  if (const uint64_t power = y.value().value_or(0);
      power > 1 && std::has_single_bit(power) && y.sign().edge == kFalse)
    return divide_signed_by_power(words, x, std::countr_zero(power), wants_quotient, bits_wanted);
  const Word size = magnitude(words, x, true);
  const Division result = divide_unsigned(words, size, magnitude(words, y, true), true);
  if (!wants_quotient) return negate_if(words, x.sign(), result.remainder, bits_wanted);
  Word sign_x = Word::of(x.sign(), 1);
  Word sign_y = Word::of(y.sign(), 1);
  Word unlike = words.bitwise(sign_x, sign_y, &Diagrams::differ);
  Word divides = Word::of(words.any(y), 1);
  return negate_if(words, words.bitwise(unlike, divides, &Diagrams::both).bits[0], result.quotient,
                   bits_wanted);
}

}  // namespace lutra::vm::arithmetic
