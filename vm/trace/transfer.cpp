// What each instruction makes of its operands' facts.
#include <algorithm>
#include <bit>
#include <stdexcept>

#include "isa/instructions.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {
namespace {

Interval hull(std::initializer_list<Integer> values) { return {std::min(values), std::max(values)}; }
Interval sum_of(Interval a, Interval b) { return {a.first + b.first, a.last + b.last}; }
Interval negative_of(Interval a) { return {-a.last, -a.first}; }
Integer magnitude_of(Interval a) { return std::max(-a.first, a.last); }

/// Nothing if it is too large to compute with.
std::optional<Interval> product_of(Interval a, Interval b) {
  const auto bits = [](Interval x) { return std::bit_width(static_cast<uint64_t>(magnitude_of(x))); };
  if (bits(a) + bits(b) > 126) return std::nullopt;
  return hull({a.first * b.first, a.first * b.last, a.last * b.first, a.last * b.last});
}

/// The facts of one instruction's result. Both of any two that `all_of` takes are true of it, so they meet,
/// unless the operands' facts admit no value at all.
class Transfer {
 public:
  Transfer(const isa::Signature& signature, const Facts& a, const Facts& b, const Facts& c)
      : signature_(signature),
        width_(signature.width),
        is_signed_(isa::is_signed(signature.op)),
        a_(a),
        b_(b),
        c_(c),
        x_(interval_of(a, is_signed_)),
        y_(interval_of(b, is_signed_)) {}

  Facts result() const {
    using enum isa::Family;
    // clang-format off
    switch (isa::family_of(signature_.op)) {
      case Move:       return moved();
      case Logic:      return combined();
      case Shift:      return shifted();
      case Sum:        return summed();
      case Count:      return counted();
      case Product:    return multiplied();
      case Quotient:   return divided();
      case Extreme:    return extreme();
      case Comparison: return compared(signature_.op);
      case Selection:  return selected();
      case Curve:      return range({0, std::min<Integer>(256, isa::all_ones(width_))});
      case Table: case Element: case Pointer: case Branch: case Control: break;
    }
    // clang-format on
    throw std::invalid_argument("the instruction does not compute a value from its operands");
  }

 private:
  using Op = isa::Op;

  Facts range(Interval interval) const { return wrapped(interval, width_); }
  Facts bits(uint64_t zeros, uint64_t ones) const {
    return {.zeros = zeros | ~isa::all_ones(width_), .ones = ones & isa::all_ones(width_)};
  }
  Facts all_of(const Facts& first, const Facts& second = {}) const {
    return meet(first, second, width_).value_or(no_facts(width_));
  }
  /// The known bits with the sign's copied into all that are above the operand's width.
  std::array<int64_t, 2> sign_extended_bits() const {
    return {isa::as_signed(a_.zeros, signature_.operands[0]),
            isa::as_signed(a_.ones, signature_.operands[0])};
  }

  Facts moved() const {
    if (signature_.op == Op::Sext)
      return all_of(range(x_), bits(sign_extended_bits()[0], sign_extended_bits()[1]));
    if (signature_.op == Op::Hi)
      return all_of(range({x_.first >> width_, x_.last >> width_}),
                    bits(a_.zeros >> width_, a_.ones >> width_));
    if (signature_.op == Op::Pack) {
      const unsigned half = width_ / 2;
      return all_of(range(sum_of({x_.first << half, x_.last << half}, y_)),
                    bits(a_.zeros << half | (b_.zeros & isa::all_ones(half)), a_.ones << half | b_.ones));
    }
    const Facts as_signed = signature_.op == Op::Zext ? Facts() : range(interval_of(a_, true));
    return all_of(all_of(range(x_), as_signed), bits(a_.zeros, a_.ones));
  }

  Facts combined() const {
    if (signature_.op == Op::Not) return difference(exactly(isa::all_ones(width_), width_), a_);
    if (signature_.op == Op::And)
      return all_of(bits(a_.zeros | b_.zeros, a_.ones & b_.ones), range({0, std::min(x_.last, y_.last)}));
    const Integer most = std::min<Integer>(x_.last + y_.last, isa::all_ones(width_));
    if (signature_.op == Op::Or)
      return all_of(bits(a_.zeros & b_.zeros, a_.ones | b_.ones),
                    range({std::max(x_.first, y_.first), most}));
    return all_of(
        bits((a_.zeros & b_.zeros) | (a_.ones & b_.ones), (a_.zeros & b_.ones) | (a_.ones & b_.zeros)),
        range({0, most}));
  }

  Facts shifted_by(unsigned count) const {
    if (count == 0) return a_;
    if (signature_.op == Op::Sar) {
      count = std::min(count, width_ - 1);
      return all_of(range({x_.first >> count, x_.last >> count}),
                    bits(sign_extended_bits()[0] >> count, sign_extended_bits()[1] >> count));
    }
    if (count >= width_) return exactly(0, width_);
    if (signature_.op == Op::Shl)
      return low_product(a_, exactly(uint64_t{1} << count, width_), a_.zeros << count, a_.ones << count);
    const auto move = [&](uint64_t mask) {
      return isa::evaluate(signature_, {mask & isa::all_ones(width_), count});
    };
    const Facts moved_bits = bits(~move(~a_.zeros), move(a_.ones));
    return all_of(moved_bits,
                  signature_.op == Op::Shr ? range({x_.first >> count, x_.last >> count}) : Facts());
  }

  Facts shifted() const {
    const bool rotates = signature_.op == Op::Rol || signature_.op == Op::Ror;
    if (rotates && !is_exact(b_)) return no_facts(width_);
    if (rotates) return shifted_by(b_.lowest % width_);
    const uint64_t last = std::min<uint64_t>(b_.highest, width_);
    Facts facts = shifted_by(last);
    for (uint64_t count = b_.lowest; count < last; ++count) {
      if (admits(b_, count, signature_.operands[1])) facts = join(facts, shifted_by(count));
    }
    return facts;
  }

  /// A bit of a sum is known where both operands' are, and the least and the greatest sum carry alike into
  /// it.
  Facts bits_of_sum(const Facts& a, uint64_t b_zeros, uint64_t b_ones, unsigned carry) const {
    const uint64_t least = a.ones + b_ones + carry;
    const uint64_t greatest = ~a.zeros + ~b_zeros + carry;
    const uint64_t carries_alike = ~((least ^ a.ones ^ b_ones) ^ (greatest ^ a.zeros ^ b_zeros));
    const uint64_t known = (a.zeros | a.ones) & (b_zeros | b_ones) & carries_alike;
    return bits(~least & known, least & known);
  }

  Facts difference(const Facts& a, const Facts& b) const {
    const auto span = [&](bool is_signed) {
      return range(sum_of(interval_of(a, is_signed), negative_of(interval_of(b, is_signed))));
    };
    return all_of(all_of(span(false), span(true)), bits_of_sum(a, b.ones, b.zeros, 1));
  }

  Facts saturated(Interval exact) const {
    const Interval limits = interval_of(no_facts(width_), is_signed_);
    return range({std::clamp(exact.first, limits.first, limits.last),
                  std::clamp(exact.last, limits.first, limits.last)});
  }

  Facts summed() const {
    const Op op = signature_.op;
    if (op == Op::Neg) return difference(exactly(0, width_), a_);
    if (op == Op::Sub) return difference(a_, b_);
    if (op == Op::Borrow) return compared(Op::Lt);
    if (op == Op::Subsat || op == Op::Ssubsat) return saturated(sum_of(x_, negative_of(y_)));
    const Interval sum = sum_of(x_, y_);
    if (op == Op::Addsat || op == Op::Saddsat) return saturated(sum);
    if (op == Op::Carry) return range({sum.first >> width_, sum.last >> width_});
    return all_of(all_of(range(sum), range(sum_of(interval_of(a_, true), interval_of(b_, true)))),
                  bits_of_sum(a_, b_.zeros, b_.ones, 0));
  }

  Facts counted() const {
    if (signature_.op == Op::Clz)
      return range({width_ - std::bit_width(a_.highest), width_ - std::bit_width(a_.lowest)});
    return range({std::max<int>(std::popcount(a_.ones), a_.lowest > 0), std::popcount(~a_.zeros)});
  }

  /// The low bits of a product, of which `zeros` and `ones` are known already.
  Facts low_product(const Facts& a, const Facts& b, uint64_t zeros = 0, uint64_t ones = 0) const {
    Facts facts = bits(zeros | isa::all_ones(std::countr_one(a.zeros) + std::countr_one(b.zeros)), ones);
    for (const bool is_signed : {false, true}) {
      if (signature_.operands[0] != width_ && is_signed != is_signed_) continue;
      const std::optional<Interval> product =
          product_of(interval_of(a, is_signed), interval_of(b, is_signed));
      facts = all_of(facts, product ? range(*product) : Facts());
    }
    return facts;
  }

  Facts multiplied() const {
    const Op op = signature_.op;
    if (op == Op::Mul || op == Op::Mulw || op == Op::Smulw) return low_product(a_, b_);
    const std::optional<Interval> product = product_of(x_, y_);
    const bool has_count = signature_.operands[2] != 0;
    if (!product || (has_count && !is_exact(c_))) return no_facts(width_);
    const uint64_t shift = op != Op::Qmul ? width_
                           : has_count    ? std::min<uint64_t>(c_.lowest, 127)
                                          : width_ / 2;
    return range({product->first >> shift, product->last >> shift});
  }

  Facts divided() const {
    const Op op = signature_.op;
    const bool wants_quotient = op == Op::Div || op == Op::Sdiv || op == Op::Div4;
    const bool is_short = op == Op::Div4 || op == Op::Mod4;
    const Interval divisors = is_short ? Interval{b_.ones & 15, ~b_.zeros & 15} : y_;
    std::optional<Facts> facts;
    const auto add = [&](const Facts& more) { facts = facts ? join(*facts, more) : more; };
    if (is_short ? divisors.first == 0 : b_.lowest == 0)
      add(wants_quotient ? exactly(isa::all_ones(width_), width_) : a_);
    for (const Interval part : {Interval{divisors.first, std::min<Integer>(divisors.last, -1)},
                                Interval{std::max<Integer>(divisors.first, 1), divisors.last}}) {
      if (part.first > part.last) continue;
      const Integer most = magnitude_of(part) - 1;
      add(range(
          wants_quotient
              ? hull({x_.first / part.first, x_.first / part.last, x_.last / part.first, x_.last / part.last})
              : Interval{std::clamp<Integer>(x_.first, -most, 0), std::clamp<Integer>(x_.last, 0, most)}));
    }
    return facts.value_or(no_facts(width_));
  }

  Facts extreme() const {
    const Op op = signature_.op;
    if (op == Op::Abs) return range({std::max({Integer{0}, x_.first, -x_.last}), magnitude_of(x_)});
    if (op == Op::Relu)
      return all_of(range({std::max<Integer>(x_.first, 0), std::max<Integer>(x_.last, 0)}),
                    bits(a_.zeros, 0));
    const bool least = op == Op::Min || op == Op::Smin;
    const auto pick = [&](Integer p, Integer q) { return least ? std::min(p, q) : std::max(p, q); };
    return all_of(range({pick(x_.first, y_.first), pick(x_.last, y_.last)}), join(a_, b_));
  }

  Facts compared(Op comparison) const {
    const bool can_fail =
        where_true(isa::negation_of(comparison), signature_.operands[0], a_, b_).has_value();
    return range(
        {!can_fail, !can_fail || where_true(comparison, signature_.operands[0], a_, b_).has_value()});
  }

  Facts selected() const {
    const Facts zero = exactly(0, width_);
    const Facts& if_set = signature_.op == Op::Ncdup ? zero : b_;
    const Facts& if_clear = signature_.op == Op::Csel ? c_ : signature_.op == Op::Cdup ? zero : b_;
    return a_.lowest > 0 ? if_set : a_.highest == 0 ? if_clear : join(if_set, if_clear);
  }

  const isa::Signature& signature_;
  unsigned width_;
  bool is_signed_;
  const Facts &a_, &b_, &c_;
  Interval x_, y_;  ///< Of `a_` and `b_`, as the instruction reads them.
};

}  // namespace

Facts facts_after(const isa::Signature& signature, const Facts& a, const Facts& b, const Facts& c) {
  return Transfer(signature, a, b, c).result();
}

}  // namespace lutra::vm
