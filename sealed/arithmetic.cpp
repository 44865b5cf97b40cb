#include "sealed/arithmetic.h"

#include <algorithm>
#include <bit>

namespace lutra::sealed {
namespace {

using isa::Op;

Cells part_of(const Cells& cells, size_t first, size_t count) {
  return {cells.begin() + first, cells.begin() + first + count};
}

Cells joined(Cells low, const Cells& high) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

Cells widened(Cells cells, size_t count) {
  cells.resize(count, Cell::constant(0));
  return cells;
}

}  // namespace

void Arithmetic::lower(const isa::Signature& signature, const Cells& d,
                       const std::array<Cells, 3>& operands) {
  const Op op = signature.op;
  const Cells& a = operands[0];
  const Cells& b = operands[1];
  const Cells zero = constant_cells(0, d.size());
  const Cells ones = constant_cells(UINT32_MAX, d.size());
  switch (op) {
    case Op::Mov:
    case Op::Lo:
    case Op::Zext:
      return to_.move(d, widened(a, d.size()));
    case Op::Hi:
      return to_.move(d, {a[1]});
    case Op::Pack:
      return to_.move(d, joined(b, a));
    case Op::Sext:
      to_.move({d[0]}, a);
      return to_.emit(Operation::Sar, d[1], a[0], Cell::constant(7));
    case Op::Not:
      return bitwise(Operation::Xor, d, a, ones);
    case Op::And:
      return bitwise(Operation::And, d, a, b);
    case Op::Or:
      return bitwise(Operation::Or, d, a, b);
    case Op::Xor:
      return bitwise(Operation::Xor, d, a, b);
    case Op::Neg:
      return add(Operation::Sub, d, zero, a);
    case Op::Abs:
      return negate_if(d, is_negative(a), a);
    case Op::Relu:
      return select(d, is_negative(a), zero, a);
    case Op::Popcnt:
    case Op::Clz:
      return count_bits(op, d, a);
    case Op::Add:
    case Op::Sub:
      return add(op == Op::Add ? Operation::Add : Operation::Sub, d, a, b);
    case Op::Addsat:
      return select(d, [&](Label overflow) { add(Operation::Add, d, a, b, overflow); }, ones, d);
    case Op::Subsat:
      return select(d, [&](Label overflow) { add(Operation::Sub, d, a, b, overflow); }, zero, d);
    case Op::Saddsat:
    case Op::Ssubsat:
      return saturate_signed(op == Op::Saddsat ? Operation::Add : Operation::Sub, d, a, b);
    case Op::Carry:
      return set_flag(d, [&](Label overflow) { add(Operation::Add, d, a, b, overflow); });
    case Op::Borrow:
      if (d.size() == 1) return to_.emit(Operation::Less, d[0], a[0], b[0]);
      return set_flag(d, less(a, b, false));
    case Op::Mul:
    case Op::Mulw:
    case Op::Smulw:
      return multiply(d, a, b, 0, op == Op::Smulw);
    case Op::Mulm:
    case Op::Smulm:
    case Op::Qmul:
      return multiply(d, a, b, op == Op::Qmul ? 1 : d.size(), op != Op::Mulm);
    case Op::Div:
    case Op::Mod:
      return divide(d, a, b, op == Op::Div);
    case Op::Div4:
    case Op::Mod4:
      return divide(d, a, widened({to_.compute(Operation::And, b[0], Cell::constant(15))}, d.size()),
                    op == Op::Div4);
    case Op::Sdiv:
    case Op::Smod:
      return divide_signed(d, a, b, op == Op::Sdiv);
    case Op::Min:
    case Op::Smin:
      return select(d, less(a, b, op == Op::Smin), a, b);
    case Op::Max:
    case Op::Smax:
      return select(d, less(a, b, op == Op::Smax), b, a);
    case Op::Shl:
    case Op::Shr:
    case Op::Sar:
    case Op::Rol:
    case Op::Ror:
      return shift(op, d, a, b);
    case Op::Csel:
      return select(d, is_zero(a), operands[2], b);
    case Op::Cdup:
      return select(d, is_zero(a), zero, b);
    case Op::Ncdup:
      return select(d, is_zero(a), b, zero);
    case Op::Sigmoid:
      return apart(d, a, [&](const Cells& out) {
        to_.look_up(out, a, [&](uint16_t x) { return isa::evaluate(signature, {x}); });
      });
    default:
      if (op == Op::Lt && d.size() == 1 && a.size() == 1) return to_.emit(Operation::Less, d[0], a[0], b[0]);
      return set_flag(d, compare(op, a, b));
  }
}

void Arithmetic::bitwise(Operation operation, const Cells& d, const Cells& a, const Cells& b) {
  for (size_t byte = 0; byte < d.size(); ++byte) to_.emit(operation, d[byte], a[byte], b[byte]);
}

/// The high bytes come first, so that a carry is a branch to an increment and needs no cell.
void Arithmetic::add(Operation operation, const Cells& d, const Cells& a, const Cells& b,
                     std::optional<Label> overflow) {
  const size_t rest = d.size() - 1;
  const Cells high = part_of(d, 1, rest);
  if (rest > 0) add(operation, high, part_of(a, 1, rest), part_of(b, 1, rest), overflow);
  if (b[0] == Cell::constant(0)) return to_.move({d[0]}, {a[0]});
  if (rest == 0) return to_.emit(operation, d[0], a[0], b[0], overflow);
  to_.choose([&](Label carry) { to_.emit(operation, d[0], a[0], b[0], carry); },
             [&] { add(operation, high, high, constant_cells(1, rest), overflow); });
}

void Arithmetic::count_bits(Op op, const Cells& d, const Cells& a) {
  const auto count = [&](Cell into, Cell byte, unsigned more) {
    to_.look_up({into}, {byte},
                [&](uint8_t x) { return more + (op == Op::Clz ? std::countl_zero(x) : std::popcount(x)); });
  };
  if (d.size() == 1) return count(d[0], a[0], 0);
  if (op == Op::Clz) {
    to_.choose(is_zero({a[1]}), [&] { count(d[0], a[0], 8); }, [&] { count(d[0], a[1], 0); });
  } else {
    count(d[0], a[0], 0);
    count(d[1], a[1], 0);
    to_.emit(Operation::Add, d[0], d[0], d[1]);
  }
  to_.move({d[1]}, {Cell::constant(0)});
}

/// It has overflowed if the wrapped result lies on the wrong side of a.
void Arithmetic::saturate_signed(Operation operation, const Cells& d, const Cells& a, const Cells& b) {
  const uint32_t lowest = 1U << (8 * d.size() - 1);
  const Cells wrapped = to_.scratch(d.size());
  add(operation, wrapped, a, b);
  const Block rises = [&] {
    select(d, less(wrapped, a, true), constant_cells(lowest - 1, d.size()), wrapped);
  };
  const Block falls = [&] { select(d, less(a, wrapped, true), constant_cells(lowest, d.size()), wrapped); };
  const bool adds = operation == Operation::Add;
  to_.choose(is_negative(b), adds ? falls : rises, adds ? rises : falls);
}

/// d = the bytes of a b from byte `first` on.
void Arithmetic::multiply(const Cells& d, const Cells& a, const Cells& b, size_t first, bool is_signed) {
  const size_t bytes = first + d.size();
  if (d.size() == 1 && !is_signed)
    return to_.emit(first == 0 ? Operation::Mul : Operation::Mulm, d[0], a[0], b[0]);
  const Cells product = to_.scratch(bytes);
  // The products of equal bytes lie side by side, and the two across them are added on.
  for (size_t byte = first == 0 ? 0 : 1; byte < bytes; ++byte)
    to_.emit(byte % 2 == 0 ? Operation::Mul : Operation::Mulm, product[byte], a[byte / 2], b[byte / 2]);
  if (a.size() == 2) {
    const Cells upper = part_of(product, 1, bytes - 1);
    const Cells across = to_.scratch(std::min<size_t>(2, upper.size()));
    for (const size_t byte : {0, 1}) {
      if (a[byte] == Cell::constant(0) || b[1 - byte] == Cell::constant(0)) continue;
      to_.emit(Operation::Mul, across[0], a[byte], b[1 - byte]);
      if (across.size() > 1) to_.emit(Operation::Mulm, across[1], a[byte], b[1 - byte]);
      add(Operation::Add, upper, upper, widened(across, upper.size()));
    }
  }
  if (is_signed) {
    // Read without its sign, a negative factor is too large by 2^W.
    const Cells high = part_of(product, a.size(), bytes - a.size());
    to_.choose(is_negative(a), [&] { add(Operation::Sub, high, high, part_of(b, 0, high.size())); });
    to_.choose(is_negative(b), [&] { add(Operation::Sub, high, high, part_of(a, 0, high.size())); });
  }
  to_.move(d, part_of(product, first, d.size()));
}

/// A word's high byte is divided at once, and its low byte a bit at a time.
void Arithmetic::divide(const Cells& d, const Cells& a, const Cells& b, bool wants_quotient) {
  if (d.size() == 1) return to_.emit(wants_quotient ? Operation::Div : Operation::Mod, d[0], a[0], b[0]);
  const Cells quotient = to_.scratch(2);
  const Cells rest = to_.scratch(2);
  const Cell turns = to_.scratch(1)[0];
  to_.choose(
      is_zero({b[1]}),
      [&] {
        to_.emit(Operation::Div, quotient[1], a[1], b[0]);
        to_.emit(Operation::Mod, rest[0], a[1], b[0]);
      },
      [&] { to_.move({quotient[1], rest[0]}, {Cell::constant(0), a[1]}); });
  to_.move({quotient[0], rest[1], turns}, {a[0], Cell::constant(0), Cell::constant(256 - 8)});
  const Label again = to_.label();
  to_.bind(again);
  const Cells window = joined({quotient[0]}, rest);
  add(Operation::Add, window, window, window);
  to_.choose(inverted(less(rest, b, false)), [&] {
    add(Operation::Sub, rest, rest, b);
    to_.emit(Operation::Or, quotient[0], quotient[0], Cell::constant(1));
  });
  inverted([&](Label done) { to_.emit(Operation::Add, turns, turns, Cell::constant(1), done); })(again);
  to_.move(d, wants_quotient ? quotient : rest);
}

void Arithmetic::divide_signed(const Cells& d, const Cells& a, const Cells& b, bool wants_quotient) {
  const Cells size = to_.scratch(d.size());
  const Cells divisor = to_.scratch(d.size());
  negate_if(size, is_negative(a), a);
  negate_if(divisor, is_negative(b), b);
  divide(size, size, divisor, wants_quotient);
  if (!wants_quotient) return negate_if(d, is_negative(a), size);
  // Dividing by zero gives -1 whatever the signs.
  const Condition unlike = is_negative({to_.compute(Operation::Xor, a.back(), b.back())});
  negate_if(d, [&](Label target) { to_.choose(is_zero(b), [] {}, [&] { unlike(target); }); }, size);
}

void Arithmetic::shift(Op op, const Cells& d, const Cells& a, const Cells& count) {
  if (op == Op::Rol || op == Op::Ror) {
    const Cell left = op == Op::Rol ? count[0] : to_.compute(Operation::Sub, Cell::constant(0), count[0]);
    if (d.size() == 1) return to_.emit(Operation::Rol, d[0], a[0], left);
    return apart(d, joined(a, {left}), [&](const Cells& out) { rotate_word(out, a, left); });
  }
  Cell by = count[0];
  if (count.size() > 1 && count[1].is_constant) {
    if (count[1].value != 0) by = Cell::constant(0xff);
  } else if (count.size() > 1) {
    by = to_.scratch(1)[0];
    select({by}, is_zero({count[1]}), {count[0]}, {Cell::constant(0xff)});
  }
  const Operation operation = op == Op::Shl   ? Operation::Shl
                              : op == Op::Shr ? Operation::Shr
                                              : Operation::Sar;
  if (d.size() == 1) return to_.emit(operation, d[0], a[0], by);
  shift_word(operation, d, a, by);
}

/// d = `own` shifted by less than 8, filled from `other`.
void Arithmetic::funnel(Operation operation, Cell d, Cell own, Cell other, Cell count) {
  const Operation back = operation == Operation::Shl ? Operation::Shr : Operation::Shl;
  const Cell fill = to_.compute(back, other, to_.compute(Operation::Sub, Cell::constant(8), count));
  to_.emit(operation, d, own, count);
  to_.emit(Operation::Or, d, d, fill);
}

/// Bits move from the byte `from` to the byte `to`, which is written first, so `d` may be `a`.
void Arithmetic::shift_word(Operation operation, const Cells& d, const Cells& a, Cell count) {
  const size_t to = operation == Operation::Shl ? 1 : 0;
  const size_t from = 1 - to;
  to_.choose(
      less({count}, {Cell::constant(8)}, false),
      [&] { funnel(to == 1 ? Operation::Shl : Operation::Shr, d[to], a[to], a[from], count); },
      [&] { to_.emit(operation, d[to], a[from], to_.compute(Operation::Sub, count, Cell::constant(8))); });
  to_.emit(operation, d[from], a[from], count);
}

void Arithmetic::rotate_word(const Cells& d, const Cells& a, Cell count) {
  const Cell bits = to_.compute(Operation::And, count, Cell::constant(7));
  const auto turn = [&](Cell low, Cell high) {
    funnel(Operation::Shl, d[0], low, high, bits);
    funnel(Operation::Shl, d[1], high, low, bits);
  };
  const Cell bytes = to_.compute(Operation::And, count, Cell::constant(8));
  if (bytes.is_constant) return bytes.value == 0 ? turn(a[0], a[1]) : turn(a[1], a[0]);
  const Cells swapped = to_.scratch(2);
  select(swapped, is_zero({bytes}), a, {a[1], a[0]});
  turn(swapped[0], swapped[1]);
}

}  // namespace lutra::sealed
