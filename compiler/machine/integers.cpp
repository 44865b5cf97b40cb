#include "compiler/machine/integers.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

[[noreturn]] void refuse_long_integer() {
  throw Unsupported("this operation works only on integers of up to 64 bits; split the value into halves");
}

}  // namespace

unsigned register_width(unsigned bits) { return std::max(8U, std::bit_ceil(bits)); }

std::vector<Piece> limbs_of(unsigned bits, uint64_t offset) {
  std::vector<Piece> limbs;
  for (unsigned done = 0; done < bits; done += 64)
    limbs.push_back({offset + done, std::min(64U, bits - done)});
  return limbs;
}

Value extract(Builder& builder, const Values& values, const std::vector<Piece>& pieces, Piece wanted) {
  const unsigned width = register_width(wanted.bits);
  const uint64_t end = wanted.offset + wanted.bits;
  Value result = Value::number(width, 0);
  for (size_t k = 0; k < pieces.size(); ++k) {
    const auto [offset, bits] = pieces[k];
    if (offset >= end || offset + bits <= wanted.offset) continue;
    Value part = values[k];
    if (offset < wanted.offset) part = builder.apply(Op::Shr, part, wanted.offset - offset);
    part = builder.resize(part, width);
    if (offset > wanted.offset) part = builder.apply(Op::Shl, part, offset - wanted.offset);
    if (offset + bits > end) part = builder.apply(Op::And, part, isa::all_ones(wanted.bits));
    result = result.is(0) ? part : builder.apply(Op::Or, result, part);
  }
  return result;
}

Values extract(Builder& builder, const Values& values, const std::vector<Piece>& pieces,
               const std::vector<Piece>& wanted) {
  Values results;
  for (const Piece piece : wanted) results.push_back(extract(builder, values, pieces, piece));
  return results;
}

Value Integers::masked(Value top) const {
  const unsigned bits = (bits_ - 1) % 64 + 1;
  return bits == top.width ? top : builder_.apply(Op::And, top, isa::all_ones(bits));
}

Value Integers::sign_filled(Value top) const {
  const unsigned spare = top.width - ((bits_ - 1) % 64 + 1);
  return spare == 0 ? top : builder_.apply(Op::Sar, builder_.apply(Op::Shl, top, spare), spare);
}

Values Integers::apply(Op op, const Values& a, const Values& b) const {
  Values result;
  if (isa::family_of(op) == isa::Family::Logic) {
    for (size_t k = 0; k < a.size(); ++k) result.push_back(builder_.apply(op, a[k], b[k]));
    return result;
  }
  if (bits_ <= 64) {
    const bool is_signed = isa::is_signed(op);
    const Value first = is_signed ? sign_filled(a[0]) : a[0];
    result = {builder_.apply(op, first, is_signed && op != Op::Sar ? sign_filled(b[0]) : b[0])};
  } else if (op == Op::Add || op == Op::Sub) {
    result = add_limbs(op, a, b);
  } else if (op == Op::Mul) {
    result = multiply_limbs(a, b);
  } else if (isa::family_of(op) == isa::Family::Shift) {
    result = shift_limbs(op, a, b[0]);
  } else {
    refuse_long_integer();
  }
  result.back() = masked(result.back());
  return result;
}

Values Integers::add_limbs(Op op, const Values& a, const Values& b) const {
  const Op overflow = op == Op::Add ? Op::Carry : Op::Borrow;
  Values result;
  Value carry = Value::number(64, 0);
  for (size_t k = 0; k < a.size(); ++k) {
    const Value partial = builder_.apply(op, a[k], b[k]), carried = builder_.resize(carry, a[k].width);
    result.push_back(builder_.apply(op, partial, carried));
    const Value first = builder_.apply(overflow, a[k], b[k]);
    carry = k == 0 ? first : builder_.apply(Op::Or, first, builder_.apply(overflow, partial, carried));
  }
  return result;
}

Values Integers::multiply_limbs(const Values& a, const Values& b) const {
  if (bits_ > 128) refuse_long_integer();
  Value high = builder_.apply(Op::Mulm, a[0], b[0]);
  high = builder_.apply(Op::Add, high, builder_.apply(Op::Mul, a[0], builder_.resize(b[1], 64)));
  high = builder_.apply(Op::Add, high, builder_.apply(Op::Mul, b[0], builder_.resize(a[1], 64)));
  return {builder_.apply(Op::Mul, a[0], b[0]), builder_.resize(high, a[1].width)};
}

Values Integers::shift_limbs(Op op, const Values& a, Value count) const {
  if (!count.is_constant()) refuse_long_integer();
  const uint64_t by = std::min<uint64_t>(count.bits, bits_);
  if (op == Op::Shl) return extract(builder_, a, limbs_of(bits_, by), limbs_of(bits_));
  return extract(builder_, convert(a, 2 * bits_, op == Op::Sar), limbs_of(2 * bits_), limbs_of(bits_, by));
}

Value Integers::compare(Op op, const Values& a, const Values& b) const {
  const size_t top = a.size() - 1;
  const bool is_signed = isa::is_signed(op);
  const Value by_top = builder_.compare(op, is_signed ? sign_filled(a[top]) : a[top],
                                        is_signed ? sign_filled(b[top]) : b[top]);
  if (top == 0) return by_top;
  const Value by_rest =
      Integers(builder_, 64 * top)
          .compare(unsigned_form_of(op), {a.begin(), a.end() - 1}, {b.begin(), b.end() - 1});
  return builder_.select(builder_.compare(Op::Eq, a[top], b[top]), by_rest, by_top);
}

Values Integers::convert(const Values& a, unsigned bits, bool is_signed) const {
  if (!is_signed || bits <= bits_) return extract(builder_, a, limbs_of(bits_), limbs_of(bits));
  Values result = a;
  result.back() =
      builder_.resize(sign_filled(a.back()), register_width(limbs_of(bits)[a.size() - 1].bits), Op::Sext);
  const Value top = result.back();
  for (size_t k = a.size(); 64 * k < bits; ++k) {
    result.push_back(
        builder_.resize(builder_.apply(Op::Sar, top, 63), register_width(limbs_of(bits)[k].bits)));
  }
  result.back() = Integers(builder_, bits).masked(result.back());
  return result;
}

Values Integers::apply_checked(Op op, bool is_signed, const Values& a, const Values& b) const {
  const unsigned bits = op == Op::Mul ? 2 * bits_ : bits_ + 1;
  const Integers wider(builder_, bits);
  const Values first = convert(a, bits, is_signed);
  const Values exact = wider.apply(op, first, convert(b, bits, is_signed));
  Values result = wider.convert(exact, bits_, false);
  result.push_back(wider.compare(Op::Ne, exact, convert(result, bits, is_signed)));
  return result;
}

Value Integers::reverse(Value a, unsigned group) const {
  for (unsigned span = a.width / 2; span >= group; span /= 2) {
    // The lower of each two runs of `span` bits.
    const uint64_t lower = UINT64_MAX / ((uint64_t{1} << span) + 1);
    const Value raised = builder_.apply(Op::Shl, builder_.apply(Op::And, a, lower), span);
    a = builder_.apply(Op::Or, raised, builder_.apply(Op::And, builder_.apply(Op::Shr, a, span), lower));
  }
  return builder_.apply(Op::Shr, a, a.width - bits_);
}

}  // namespace lutra::compiler
