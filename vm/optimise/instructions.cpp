#include "vm/optimise/instructions.h"

#include <algorithm>
#include <utility>

namespace lutra::vm {
namespace {

using isa::Op;

std::optional<uint32_t> constant_of(const Number& number) {
  uint32_t value = 0;
  if (number.sum || number.contest) return std::nullopt;
  for (unsigned i = 0; i < number.word.width; ++i) {
    if (!is_constant(number.word.bits[i].edge)) return std::nullopt;
    value |= number.word.bits[i].edge << i;
  }
  return value;
}

Word shifted(Op op, const Word& x, unsigned by) {
  const unsigned width = x.width;
  if (op == Op::Shl) return x.slice(-static_cast<int>(by), width);
  if (op == Op::Shr || op == Op::Sar) return x.slice(by, width, op == Op::Sar ? x.sign() : Bit{});
  const unsigned right = (op == Op::Ror ? by : width - by % width) % width;
  return x.slice(right, width - right).joined(x.slice(0, right));
}

/// Bits that are read anyway cost nothing more to select.
Word& awakened(Number& number) {
  if (number.bits_read) number.word.dormant = false;
  return number.word;
}

size_t secret_bits(const Word& word) {
  return std::ranges::count_if(word.used(), [](Bit bit) { return !is_constant(bit.edge); });
}

}  // namespace

Word& Instructions::word_of(Number& number) {
  if (!number.sum && !number.contest) return awakened(number);
  const uint32_t user = words_.circuit().set_line(number.line);
  if (number.sum) {
    number.word =
        evaluate(words_, *std::exchange(number.sum, std::nullopt), 0, number.word.width, number.bits_wanted);
  }
  if (number.contest) {
    while (number.contest->winners.size() > 1)
      play_last_two(*number.contest, number.bits_wanted || number.contest->winners.size() > 2);
    number.word = std::exchange(number.contest, std::nullopt)->winners[0].first;
  }
  words_.circuit().set_line(user);
  return awakened(number);
}

void Instructions::lower(const isa::Signature& signature, const std::array<Number*, 3>& operands,
                         Number& result) {
  result.word = {signature.width};
  if (signature.op >= Op::Min && signature.op <= Op::Smax) {
    result.contest = lower_contest(signature.op, *operands[0], *operands[1]);
    return;
  }
  result.sum = lower_sum(signature, *operands[0], *operands[1]);
  if (result.sum) {
    // A sum is evaluated as a whole, and charged to the line that gave it most of its terms.
    for (const Number* part : operands) {
      if (part->sum && 2 * part->sum->terms.size() >= result.sum->terms.size()) result.line = part->line;
    }
    return;
  }
  Word& x = word_of(*operands[0]);
  Word& y = word_of(*operands[1]);
  result.word = lower_word(signature, x, y, word_of(*operands[2]), result.bits_wanted);
}

Contest Instructions::lower_contest(Op op, Number& x, Number& y) {
  const auto is_open = [&](const Number& number) {
    return number.contest && number.contest->op == op && number.used_once;
  };
  Number& first = !is_open(x) && is_open(y) ? y : x;
  Number& second = &first == &x ? y : x;
  // A single comparison stays on its operands' own words, which remember what they have cost.
  if (!is_open(first)) {
    Word& left = word_of(x);
    words_.less(left, word_of(y), op == Op::Smin || op == Op::Smax);
  }
  Contest contest = is_open(first) ? std::move(*first.contest) : Contest{op, {{first.word, 1}}};
  auto& winners = contest.winners;
  while (winners.size() > 1 && winners.back().second == winners[winners.size() - 2].second)
    play_last_two(contest, true);
  winners.emplace_back(word_of(second), 1);
  return contest;
}

void Instructions::play_last_two(Contest& contest, bool bits_wanted) {
  auto [y, beaten] = contest.winners.back();
  contest.winners.pop_back();
  auto& [x, total] = contest.winners.back();
  const Bit less = words_.less(x, y, contest.op == Op::Smin || contest.op == Op::Smax);
  x = words_.select(contest.op == Op::Min || contest.op == Op::Smin ? less : inverse(less), x, y,
                    bits_wanted);
  total += beaten;
}

Sum Instructions::sum_of(Number& number) {
  return number.sum && number.used_once ? *number.sum : Sum::of(word_of(number));
}

Sum Instructions::join(Number& x, Number& y, uint32_t sign, unsigned width) {
  for (;;) {
    Sum left = sum_of(x);
    Sum right = sum_of(y);
    right.scale(sign);
    if ((!x.sum && !y.sum) || can_join(words_, left, right, width)) return left.add(std::move(right)), left;
    word_of(!y.sum || (x.sum && left.terms.size() >= right.terms.size()) ? x : y);
  }
}

std::optional<Sum> Instructions::lower_sum(const isa::Signature& signature, Number& x, Number& y) {
  const bool open = x.sum && x.used_once;
  const auto scaled = [&](Number& number, uint32_t factor) {
    Sum sum = sum_of(number);
    sum.scale(factor);
    if (!number.sum || can_join(words_, sum, {}, signature.width)) return sum;
    sum = Sum::of(word_of(number));
    return sum.scale(factor), sum;
  };
  switch (signature.op) {
    case Op::Add:
    case Op::Sub:
      return join(x, y, signature.op == Op::Add ? 1 : -1, signature.width);
    case Op::Neg:
      return scaled(x, -1);
    case Op::Popcnt:
      return Sum::of_bit_count(word_of(x));
    case Op::Mul:
      if (const auto factor = constant_of(y)) return scaled(x, *factor);
      if (const auto factor = constant_of(x)) return scaled(y, *factor);
      [[fallthrough]];
    case Op::Mulw:
    case Op::Smulw: {
      const Word& left = word_of(x);
      return Sum::product(words_, left, word_of(y), signature.op == Op::Smulw);
    }
    case Op::Shl:
      // A word that is shifted is wiring, and adds as it is; only a sum needs to stay one.
      if (const auto count = constant_of(y); count && open && *count < signature.width)
        return scaled(x, 1U << *count);
      return std::nullopt;
    case Op::Lo:
      return open ? x.sum : std::nullopt;
    case Op::Zext:
      return open && x.sum->stays_below(8) ? x.sum : std::nullopt;
    default:
      return std::nullopt;
  }
}

Word Instructions::lower_word(const isa::Signature& signature, Word& x, Word& y, Word& z, bool bits_wanted) {
  const Op op = signature.op;
  const unsigned width = signature.width;
  const Word zero = Word::constant(width, 0);
  switch (op) {
    case Op::Not:
      return x.inverted();
    case Op::Zext:
    case Op::Lo:
    case Op::Mov:
      return x.slice(0, width);
    case Op::Sext:
      return x.slice(0, width, x.sign());
    case Op::Hi:
      return x.slice(8, width);
    case Op::Pack:
      return y.joined(x);
    case Op::And:
      return words_.bitwise(x, y, &Diagrams::both);
    case Op::Or:
      return words_.bitwise(x, y, &Diagrams::either);
    case Op::Xor:
      return words_.bitwise(x, y, &Diagrams::differ);
    case Op::Csel:
      return words_.select(words_.any(x), y, z, bits_wanted);
    case Op::Cdup:
      return words_.select(words_.any(x), y, zero, bits_wanted);
    case Op::Ncdup:
      return words_.select(words_.any(x), zero, y, bits_wanted);
    case Op::Abs:
      return negate_if(x.sign(), x, bits_wanted);
    case Op::Relu:
      return words_.select(x.sign(), zero, x.slice(0, width - 1).slice(0, width), bits_wanted);
    case Op::Addsat:
    case Op::Subsat:
    case Op::Saddsat:
    case Op::Ssubsat:
      return saturate(op, x, y, bits_wanted);
    case Op::Shl:
    case Op::Shr:
    case Op::Sar:
    case Op::Rol:
    case Op::Ror:
      return shift(op, x, y, bits_wanted);
    case Op::Clz:
      return leading_zeros(x);
    case Op::Mulm:
    case Op::Smulm:
    case Op::Qmul:
      return evaluate(words_, Sum::product(words_, x, y, op != Op::Mulm), op == Op::Qmul ? 8 : width, width,
                      bits_wanted);
    case Op::Div:
    case Op::Mod:
    case Op::Sdiv:
    case Op::Smod:
    case Op::Div4:
    case Op::Mod4:
      return divide(signature, x, y, bits_wanted);
    case Op::Sigmoid:
      return by_meaning(signature, x, y, bits_wanted);
    default:
      return Word::of(compare(op, x, y), width);
  }
}

Word Instructions::tabulated(std::vector<Word> index, unsigned width, Use use,
                             const std::function<uint16_t(uint64_t)>& entry) {
  std::vector<Bit> bits;
  for (Word& word : index) {
    words_.cut(word);
    bits.insert(bits.end(), word.used().begin(), word.used().end());
  }
  const Index distinct(words_, bits);
  return look_up(words_, distinct.tabulate(entry), distinct.bits, width, use);
}

Word Instructions::by_meaning(const isa::Signature& signature, const Word& x, const Word& y,
                              bool bits_wanted) {
  return tabulated({x.slice(0, 16), y}, signature.width, use_of(bits_wanted), [&](uint64_t index) {
    return isa::evaluate(signature, {static_cast<uint16_t>(index), static_cast<uint16_t>(index >> 16)});
  });
}

Word Instructions::follow(const isa::Recipe& recipe, std::span<const Word> operands) {
  std::vector<Word> values(operands.begin(), operands.end());
  values.resize(isa::Wire::kFirstStep);
  const auto read = [&](const std::vector<isa::Wire>& wires) {
    Word word{static_cast<unsigned>(wires.size())};
    std::ranges::transform(wires, word.bits.begin(), [&](isa::Wire wire) {
      return wire.source == isa::Wire::kConstant ? Bit{wire.bit} : values[wire.source].bits[wire.bit];
    });
    return word;
  };
  for (const isa::Recipe::Step& step : recipe.steps) {
    values.push_back(tabulated({read(step.inputs)}, step.table->output_bits, Use::Moving,
                               [&](uint64_t index) { return step.table->entries[index]; }));
  }
  return read(recipe.result);
}

Word Instructions::add(const Word& x, const Word& y, uint32_t sign) {
  Sum sum = Sum::of(y);
  sum.scale(sign);
  sum.add(Sum::of(x));
  return evaluate(words_, std::move(sum), 0, x.width, true);
}

Word Instructions::negate_if(Bit condition, const Word& x, bool bits_wanted) {
  if (condition.edge == kFalse) return x;
  Word awake = x;
  awake.dormant = false;
  return words_.select(condition, add(Word::constant(x.width, 0), x, -1), awake, bits_wanted);
}

Bit Instructions::compare(Op op, Word& x, Word& y) {
  const bool is_signed = op >= Op::Slt;
  switch (op) {
    case Op::Eq:
      return words_.equal(x, y);
    case Op::Ne:
      return inverse(words_.equal(x, y));
    case Op::Carry: {
      Word room = y.inverted();
      return words_.less(room, x, false);
    }
    case Op::Gt:
    case Op::Sgt:
      return words_.less(y, x, is_signed);
    case Op::Lte:
    case Op::Slte:
      return inverse(words_.less(y, x, is_signed));
    case Op::Gte:
    case Op::Sgte:
      return inverse(words_.less(x, y, is_signed));
    default:
      return words_.less(x, y, is_signed);
  }
}

Word Instructions::saturate(Op op, Word& x, Word& y, bool bits_wanted) {
  const unsigned width = x.width;
  const bool adds = op == Op::Addsat || op == Op::Saddsat;
  if (op == Op::Addsat || op == Op::Subsat) {
    const Bit over = compare(adds ? Op::Carry : Op::Borrow, x, y);
    return words_.select(over, Word::constant(width, adds ? -1 : 0), add(x, y, adds ? 1 : -1), bits_wanted);
  }
  // It overflows when the carry into the sign differs from both of the signs that are added.
  Word low_x = x.slice(0, width - 1);
  Word low_y = y.slice(0, width - 1);
  const Bit carry = adds ? compare(Op::Carry, low_x, low_y) : compare(Op::Gte, low_x, low_y);
  Word signs{2, {x.sign(), adds ? y.sign() : inverse(y.sign())}};
  Word other{2, {inverse(carry), inverse(carry)}};
  const Word limit = Word::constant(width, 1U << (width - 1));
  const Bit over = words_.equal(signs, other);
  return words_.select(over, words_.select(x.sign(), limit, limit.inverted(), true), add(x, y, adds ? 1 : -1),
                       bits_wanted);
}

Word Instructions::shift(Op op, Word x, Word count, bool bits_wanted) {
  const unsigned stages = std::countr_zero(x.width);
  Word steps = count.slice(0, stages);
  words_.cut(steps);
  if (secret_bits(steps) > 0) {
    words_.cut(x);
    x.dormant = false;
  }
  for (unsigned stage = 0; stage < stages; ++stage)
    x = words_.select(steps.bits[stage], shifted(op, x, 1U << stage), x, true);
  if (op == Op::Rol || op == Op::Ror) return x;
  Word excess = count.slice(stages, count.width - stages);
  return words_.select(words_.any(excess), shifted(op, x, x.width), x, bits_wanted);
}

Word Instructions::leading_zeros(Word& x) {
  Diagrams& diagrams = words_.circuit().diagrams;
  const auto build = [&] {
    std::vector<Edge> count;
    for (unsigned bit = 0; 1U << bit <= x.width; ++bit) {
      Edge edge = x.width >> bit & 1;
      for (unsigned i = 0; i < x.width; ++i)
        edge = diagrams.choose(words_.at(x.bits[i], i), (x.width - 1 - i) >> bit & 1, edge);
      count.push_back(edge);
    }
    return count;
  };
  std::vector<Edge> count;
  words_.attempt(std::array{&x}, kRefreshCost / 8, true, build, count);
  Word word{x.width};
  for (size_t bit = 0; bit < count.size(); ++bit) word.bits[bit] = {count[bit], static_cast<int>(bit)};
  return word;
}

Word Instructions::divide(const isa::Signature& signature, Word& x, Word& y, bool bits_wanted) {
  const Op op = signature.op;
  const unsigned width = x.width;
  const bool quotient = op == Op::Div || op == Op::Sdiv || op == Op::Div4;
  const bool is_signed = op == Op::Sdiv || op == Op::Smod;
  Word divisor = op == Op::Div4 || op == Op::Mod4 ? y.slice(0, 4).slice(0, width) : y;
  if (const auto power = constant_of({divisor}); power && !is_signed && std::has_single_bit(*power)) {
    const unsigned bits = std::countr_zero(*power);
    return quotient ? x.slice(bits, width) : x.slice(0, bits).slice(0, width);
  }
  if (secret_bits(x) + secret_bits(divisor) <= 16) return by_meaning(signature, x, divisor, bits_wanted);
  if (!is_signed) {
    const auto [whole, rest] = long_divide(x, divisor);
    return quotient ? whole : rest;
  }
  const Word size = negate_if(x.sign(), x, true);
  const auto [whole, rest] = long_divide(size, negate_if(y.sign(), y, true));
  if (!quotient) return negate_if(x.sign(), rest, bits_wanted);
  Word sign_x = Word::of(x.sign(), 1);
  Word sign_y = Word::of(y.sign(), 1);
  Word unlike = words_.bitwise(sign_x, sign_y, &Diagrams::differ);
  Word divides = Word::of(words_.any(y), 1);
  return negate_if(words_.bitwise(unlike, divides, &Diagrams::both).bits[0], whole, bits_wanted);
}

/// The quotient and remainder of two words: the high byte by a table, and then a bit at a time.
std::pair<Word, Word> Instructions::long_divide(Word x, Word y) {
  words_.cut(x);
  words_.cut(y);
  Word high_y = y.slice(8, 8);
  const Word small = tabulated({x.slice(8, 8), y.slice(0, 8)}, 16, Use::Moving, [](uint64_t index) {
    const unsigned top = index & 0xff;
    const unsigned by = index >> 8;
    return by == 0 ? 0xff00 | top : (top / by) << 8 | top % by;
  });
  const Word first = words_.select(words_.any(high_y), x.slice(8, 8).slice(0, 16), small, true);
  Word whole = first.slice(8, 8).slice(-8, 16);
  Word rest = first.slice(0, 8);
  for (unsigned bit = 8; bit-- > 0;) {
    // The remainder never exceeds the part of x that has been brought down, which bounds its width.
    rest = Word::of(x.bits[bit], 1).joined(rest.slice(0, 15 - bit)).slice(0, 16);
    rest.dormant = false;
    whole.bits[bit] = inverse(words_.less(rest, y, false));
    const Word less = add(rest.slice(0, 16 - bit), y.slice(0, 16 - bit), -1).slice(0, 16);
    rest = words_.select(whole.bits[bit], less, rest, true);
  }
  return {whole, rest};
}

}  // namespace lutra::vm
