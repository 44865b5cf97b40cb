#include "vm/optimise/arithmetic.h"

#include <algorithm>
#include <utility>

#include "vm/optimise/sums.h"

namespace lutra::vm::arithmetic {
namespace {

Word shifted(isa::Op op, const Word& x, unsigned by) {
  using isa::Op;
  const unsigned width = x.width;
  if (op == Op::Shl) return x.slice(-static_cast<int>(by), width);
  if (op == Op::Shr || op == Op::Sar) return x.slice(by, width, op == Op::Sar ? x.sign() : Bit{});
  const unsigned right = (op == Op::Ror ? by : width - by % width) % width;
  return x.slice(right, width - right).joined(x.slice(0, right));
}

Word add_multiple(Words& words, const Word& x, const Word& y, Weight factor) {
  Sum sum = Sum::of(y);
  sum.scale(factor);
  sum.add(Sum::of(x));
  return evaluate(words, std::move(sum), 0, x.width, true);
}

}  // namespace

Word add(Words& words, const Word& x, const Word& y) { return add_multiple(words, x, y, 1); }
Word subtract(Words& words, const Word& x, const Word& y) { return add_multiple(words, x, y, -1); }

Word negate_if(Words& words, Bit condition, const Word& x, bool bits_wanted) {
  if (condition.edge == kFalse) return x;
  Word read = x;
  read.unrefreshed = false;
  return words.select(condition, subtract(words, Word(x.width), x), read, bits_wanted);
}

Word magnitude(Words& words, const Word& x, bool bits_wanted) {
  const unsigned bits = x.signed_bits();
  return negate_if(words, x.sign(), x.slice(0, bits + bits % 2), bits_wanted).slice(0, x.width);
}

Bit compare(Words& words, isa::Op comparison, Word& x, Word& y) {
  using isa::Op;
  if (comparison == Op::Eq) return words.equal(x, y);
  if (comparison == Op::Lt || comparison == Op::Slt) return words.less(x, y, comparison == Op::Slt);
  if (comparison == Op::Gt || comparison == Op::Sgt) return compare(words, isa::mirror_of(comparison), y, x);
  return inverse(compare(words, isa::negation_of(comparison), x, y));
}

Bit carry(Words& words, Word& x, const Word& y) {
  Word room = y.inverted();
  return words.less(room, x, false);
}

Word saturate(Words& words, bool adds, bool is_signed, Word& x, Word& y, bool bits_wanted) {
  const unsigned width = x.width;
  const auto wrapped = [&] { return adds ? add(words, x, y) : subtract(words, x, y); };
  if (!is_signed) {
    const Bit over = adds ? carry(words, x, y) : words.less(x, y, false);
    return words.select(over, Word::constant(width, adds ? UINT64_MAX : 0), wrapped(), bits_wanted);
  }
  // It overflows when the carry into the sign differs from both of the signs that are added.
  Word low_x = x.slice(0, width - 1);
  Word low_y = y.slice(0, width - 1);
  const Bit into_sign = adds ? carry(words, low_x, low_y) : inverse(words.less(low_x, low_y, false));
  Word signs = Word::pair(x.sign(), adds ? y.sign() : inverse(y.sign()));
  Word other = Word::pair(inverse(into_sign), inverse(into_sign));
  const Word limit = Word::constant(width, uint64_t{1} << (width - 1));
  const Bit over = words.equal(signs, other);
  const Word end = words.select(x.sign(), limit, limit.inverted(), true);
  return words.select(over, end, wrapped(), bits_wanted);
}

Word shift(Words& words, isa::Op op, Word x, const Word& count, bool bits_wanted) {
  const unsigned stages = std::countr_zero(x.width);
  Word steps = count.slice(0, stages);
  words.cut(steps);
  if (steps.secret_bits() > 0) {
    words.cut(x);
    x.unrefreshed = false;
  }
  for (unsigned stage = 0; stage < stages; ++stage)
    x = words.select(steps.bits[stage], shifted(op, x, 1U << stage), x, true);
  if (op == isa::Op::Rol || op == isa::Op::Ror) return x;
  Word excess = count.slice(stages, count.width - stages);
  return words.select(words.any(excess), shifted(op, x, x.width), x, bits_wanted);
}

Word leading_zeros(Words& words, Word& x) {
  Diagrams& diagrams = words.circuit().diagrams;
  const auto build = [&] {
    std::vector<Edge> count;
    for (unsigned bit = 0; 1U << bit <= x.width; ++bit) {
      Edge edge = x.width >> bit & 1;
      for (unsigned i = 0; i < x.width; ++i)
        edge = diagrams.choose(words.at(x.bits[i], i), (x.width - 1 - i) >> bit & 1, edge);
      count.push_back(edge);
    }
    return count;
  };
  std::vector<Edge> count;
  words.attempt(std::array{&x}, kRefreshCmuxes / 8, true, build, count);
  Word word(x.width);
  for (size_t bit = 0; bit < count.size(); ++bit) word.bits[bit] = {count[bit], static_cast<int>(bit)};
  return word;
}

Word scaled_product(Words& words, const Word& x, const Word& y, bool is_signed, uint64_t shift,
                    bool bits_wanted) {
  const unsigned first = std::min<uint64_t>(shift, 2 * x.width - 1);
  const unsigned width = std::min(x.width, 2 * x.width - first);
  const Word part =
      evaluate(words, Sum::product(words, x, y, is_signed, first + width), first, width, bits_wanted);
  return part.slice(0, x.width, part.sign());
}

Word by_meaning(Words& words, const isa::Signature& signature, const Word& x, const Word& y,
                bool bits_wanted) {
  return look_up(words, {x.slice(0, 64), y}, signature.width, use_of(bits_wanted), [&](Weight index) {
    return isa::evaluate(signature, {static_cast<uint64_t>(index), static_cast<uint64_t>(index >> 64)});
  });
}

}  // namespace lutra::vm::arithmetic
