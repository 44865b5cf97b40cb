#include "vm/optimise/instructions.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "isa/instructions.h"
#include "vm/optimise/arithmetic.h"

namespace lutra::vm {
namespace {

/// One instruction on words that have been evaluated.
class WordInstruction {
 public:
  using Op = isa::Op;

  WordInstruction(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                  bool bits_wanted)
      : words_(words),
        signature_(signature),
        op_(signature.op),
        width_(signature.width),
        bits_wanted_(bits_wanted),
        x_(operands[0]->force(words)),
        y_(operands[1]->force(words)),
        z_(operands[2]->force(words)) {}

  Word lower() {
    using enum isa::Family;
    switch (isa::family_of(op_)) {
      case Move:
        return move();
      case Logic:
        return logic();
      case Shift:
        return arithmetic::shift(words_, op_, x_, y_, bits_wanted_);
      case Sum:
        return bounded_sum();
      case Count:
        return op_ == Op::Clz ? arithmetic::leading_zeros(words_, x_) : unknown();
      case Product:
        return high_product();
      case Quotient:
        return arithmetic::divide(words_, signature_, x_, y_, bits_wanted_);
      case Extreme:
        return by_sign();
      case Comparison:
        return Word::of(arithmetic::compare(words_, op_, x_, y_), width_);
      case Selection:
        return selection();
      case Curve:
        return arithmetic::by_meaning(words_, signature_, x_, y_, bits_wanted_);
      case Table:
      case Element:
      case Pointer:
      case Branch:
      case Control:
        break;
    }
    return unknown();
  }

 private:
  [[noreturn]] static Word unknown() {
    throw std::logic_error("the optimiser has no form for an instruction");
  }

  Word move() const {
    if (op_ == Op::Hi) return x_.slice(width_, width_);
    if (op_ == Op::Pack) return y_.joined(x_);
    return x_.slice(0, width_, isa::is_signed(op_) ? x_.sign() : Bit{});
  }

  Word logic() {
    if (op_ == Op::Not) return x_.inverted();
    if (op_ == Op::And) return words_.bitwise(x_, y_, &Diagrams::both);
    if (op_ == Op::Or) return words_.bitwise(x_, y_, &Diagrams::either);
    return op_ == Op::Xor ? words_.bitwise(x_, y_, &Diagrams::differ) : unknown();
  }

  Word bounded_sum() {
    if (op_ == Op::Carry) return Word::of(arithmetic::carry(words_, x_, y_), width_);
    if (op_ == Op::Borrow) return Word::of(words_.less(x_, y_, false), width_);
    const bool adds = op_ == Op::Addsat || op_ == Op::Saddsat;
    if (!adds && op_ != Op::Subsat && op_ != Op::Ssubsat) unknown();
    return arithmetic::saturate(words_, adds, isa::is_signed(op_), x_, y_, bits_wanted_);
  }

  Word high_product() {
    if (op_ != Op::Qmul && op_ != Op::Mulm && op_ != Op::Smulm) unknown();
    const uint64_t shift = op_ != Op::Qmul ? width_ : z_.width == 0 ? width_ / 2 : z_.value().value();
    return arithmetic::scaled_product(words_, x_, y_, isa::is_signed(op_), shift, bits_wanted_);
  }

  Word by_sign() {
    if (op_ == Op::Abs) return arithmetic::magnitude(words_, x_, bits_wanted_);
    if (op_ != Op::Relu) unknown();
    return words_.select(x_.sign(), Word(width_), x_.slice(0, x_.signed_bits() - 1).slice(0, width_),
                         bits_wanted_);
  }

  Word selection() {
    const Bit condition = words_.any(x_);
    if (op_ == Op::Csel) return words_.select(condition, y_, z_, bits_wanted_);
    if (op_ != Op::Cdup && op_ != Op::Ncdup) unknown();
    return words_.select(op_ == Op::Cdup ? condition : inverse(condition), y_, Word(width_), bits_wanted_);
  }

  Words& words_;
  const isa::Signature& signature_;
  Op op_;
  unsigned width_;
  bool bits_wanted_;
  Word &x_, &y_, &z_;
};

Tournament enter_tournament(Words& words, isa::Op op, LazyWord& x, LazyWord& y) {
  const auto is_open = [&](const LazyWord& number) {
    return number.tournament && number.tournament->op() == op;
  };
  LazyWord& first = !is_open(x) && is_open(y) ? y : x;
  LazyWord& second = &first == &x ? y : x;
  // A single comparison stays on its operands' own words, which remember what they have cost.
  if (!is_open(first)) {
    Word& left = x.force(words);
    words.less(left, y.force(words), isa::is_signed(op));
  }
  Tournament tournament = is_open(first) ? *std::move(first.tournament) : Tournament(op, first.word);
  tournament.enter(words, second.force(words));
  return tournament;
}

/// The high bits of a sum that nothing else needs: its low digits are then never made.
std::optional<Word> high_part(Words& words, const isa::Signature& signature, LazyWord& x, const LazyWord& y,
                              bool bits_wanted) {
  using isa::Op;
  const Op op = signature.op;
  if (!x.sum || (op != Op::Hi && op != Op::Shr && op != Op::Sar && op != Op::Sdiv)) return std::nullopt;
  uint64_t first = op == Op::Hi ? signature.width : y.value().value_or(UINT64_MAX);
  if (op == Op::Sdiv) {
    // Its terms may show what its facts do not: that all that was subtracted had been added.
    if (!std::has_single_bit(first) || first >> (x.word.width - 1) != 0) return std::nullopt;
    x.sum->collect(words, x.word.width);
    const std::optional<Sum::Range> range = x.sum->range(x.word.width, true);
    if (!range || is_negative(range->least)) return std::nullopt;
    first = std::countr_zero(first);
  }
  if (first >= x.word.width) return std::nullopt;
  const uint32_t user = words.circuit().set_line(x.line);
  const Word part = evaluate(words, x.take_sum(words), first, x.word.width - first, bits_wanted);
  words.circuit().set_line(user);
  return part.slice(0, signature.width, op == Op::Sar ? part.sign() : Bit{});
}

}  // namespace

void lower_instruction(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                       LazyWord& result) {
  const bool bits_wanted = result.usage.bits_wanted;
  if (isa::family_of(signature.op) == isa::Family::Extreme && signature.operands[1] != 0) {
    result.tournament = enter_tournament(words, signature.op, *operands[0], *operands[1]);
  } else if (std::optional<Word> part =
                 high_part(words, signature, *operands[0], *operands[1], bits_wanted)) {
    result.word = *std::move(part);
  } else if (const std::optional<Bit> order =
                 isa::family_of(signature.op) == isa::Family::Comparison
                     ? compare_sums(words, signature.op, *operands[0], *operands[1])
                     : std::nullopt) {
    result.word = Word::of(*order, signature.width);
  } else if (!lower_as_sum(words, signature, operands, result)) {
    result.word = WordInstruction(words, signature, operands, bits_wanted).lower();
  }
}

Word follow_recipe(Words& words, const isa::Recipe& recipe, std::span<const Word> operands) {
  std::vector<Word> values(operands.begin(), operands.end());
  values.resize(isa::Wire::kFirstStep);
  const auto read = [&](const std::vector<isa::Wire>& wires) {
    Word word(wires.size());
    std::ranges::transform(wires, word.bits.begin(), [&](isa::Wire wire) {
      return wire.source == isa::Wire::kConstant ? Bit{wire.bit} : values[wire.source].bits[wire.bit];
    });
    return word;
  };
  for (const isa::Recipe::Step& step : recipe.steps) {
    values.push_back(look_up(words, {read(step.inputs)}, step.table->output_bits, Use::Moving,
                             [&](Weight index) { return step.table->entries[static_cast<size_t>(index)]; }));
  }
  return read(recipe.result);
}

}  // namespace lutra::vm
