#include "sealed/arithmetic.h"

#include <algorithm>
#include <bit>

namespace lutra::sealed {

using isa::Op;

void Arithmetic::lower(const isa::Signature& signature, const Cells& d,
                       const std::array<Cells, 3>& operands) {
  const Op op = signature.op;
  const Cells& a = operands[0];
  const Cells& b = operands[1];
  const Cells zero = constant_cells(0, d.size());
  const Cells ones = constant_cells(UINT64_MAX, d.size());
  switch (op) {
    case Op::Mov:
    case Op::Lo:
    case Op::Trunc:
    case Op::Zext:
      return to_.move(d, resized(a, d.size()));
    case Op::Hi:
      return to_.move(d, rest_of(a, d.size()));
    case Op::Pack:
      return to_.move(d, joined(b, a));
    case Op::Sext:
      to_.emit(Operation::Sar, d.back(), a.back(), Cell::constant(7));
      return to_.move(d, joined(a, Cells(d.size() - a.size(), d.back())));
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
      return multiply(d, a, b, d.size(), op == Op::Smulm);
    case Op::Qmul:
      return multiply_scaled(d, a, b, operands[2].empty() ? constant_cells(4 * d.size(), 1) : operands[2]);
    case Op::Div:
    case Op::Mod:
      return divide(d, a, b, op == Op::Div);
    case Op::Div4:
    case Op::Mod4:
      return divide(d, a, resized({to_.compute(Operation::And, b[0], Cell::constant(15))}, d.size()),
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
  const Label done = to_.label();
  for (size_t byte = a.size(); byte-- > 0;) {
    const auto count_here = [&] {
      count(d[0], a[byte], 8 * (a.size() - 1 - byte));
      to_.go(done);
    };
    if (op == Op::Popcnt) {
      count(d[byte], a[byte], 0);
      if (byte + 1 < a.size()) to_.emit(Operation::Add, d[byte], d[byte], d[byte + 1]);
    } else if (byte == 0) {
      count_here();
    } else {
      to_.choose(is_zero({a[byte]}), [] {}, count_here);
    }
  }
  to_.bind(done);
  to_.move(rest_of(d, 1), constant_cells(0, d.size() - 1));
}

/// It has overflowed if the wrapped result lies on the wrong side of a.
void Arithmetic::saturate_signed(Operation operation, const Cells& d, const Cells& a, const Cells& b) {
  const uint64_t lowest = uint64_t{1} << (8 * d.size() - 1);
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
  if (a.size() > 2) multiply_long(product, a, b);
  // The products of equal bytes lie side by side, and the two across them are added on.
  for (size_t byte = first == 0 ? 0 : 1; a.size() <= 2 && byte < bytes; ++byte)
    to_.emit(byte % 2 == 0 ? Operation::Mul : Operation::Mulm, product[byte], a[byte / 2], b[byte / 2]);
  if (a.size() == 2) {
    const Cells upper = part_of(product, 1, bytes - 1);
    const Cells across = to_.scratch(std::min<size_t>(2, upper.size()));
    for (const size_t byte : {0, 1}) {
      if (a[byte] == Cell::constant(0) || b[1 - byte] == Cell::constant(0)) continue;
      to_.emit(Operation::Mul, across[0], a[byte], b[1 - byte]);
      if (across.size() > 1) to_.emit(Operation::Mulm, across[1], a[byte], b[1 - byte]);
      add(Operation::Add, upper, upper, resized(across, upper.size()));
    }
  }
  if (is_signed && bytes > a.size()) {
    // Read without its sign, a negative factor is too large by 2^W.
    const Cells high = part_of(product, a.size(), bytes - a.size());
    to_.choose(is_negative(a), [&] { add(Operation::Sub, high, high, part_of(b, 0, high.size())); });
    to_.choose(is_negative(b), [&] { add(Operation::Sub, high, high, part_of(a, 0, high.size())); });
  }
  to_.move(d, part_of(product, first, d.size()));
}

/// A row for each byte of b. What a byte of a row carries always fits one cell.
void Arithmetic::multiply_long(const Cells& product, const Cells& a, const Cells& b) {
  if (constant_in(a) && !constant_in(b)) return multiply_long(product, b, a);
  const Cell none = Cell::constant(0);
  const Cell low = to_.scratch(1)[0];
  const Cells highs = to_.scratch(2);
  Cells sum(product.size(), none);
  for (size_t row = 0; row < std::min(b.size(), product.size()); ++row) {
    if (b[row] == none) continue;
    Cell carry = none;
    size_t place = row;
    for (; place < std::min(row + a.size(), product.size()); ++place) {
      const bool is_top = place + 1 == product.size();
      const Cell high = highs[place % 2];
      Cell total = sum[place] == none ? product[place] : low;
      to_.emit(Operation::Mul, total, a[place - row], b[row]);
      if (!is_top) to_.emit(Operation::Mulm, high, a[place - row], b[row]);
      for (const Cell term : {sum[place], carry}) {
        if (term == none) continue;
        to_.choose([&](Label carries) { to_.emit(Operation::Add, product[place], total, term, carries); },
                   [&] {
                     if (!is_top) to_.emit(Operation::Add, high, high, Cell::constant(1));
                   });
        total = product[place];
      }
      sum[place] = product[place];
      carry = high;
    }
    if (place == product.size()) continue;
    to_.move({product[place]}, {carry});
    sum[place] = product[place];
  }
  to_.move(product, sum);
}

void Arithmetic::multiply_scaled(const Cells& d, const Cells& a, const Cells& b, const Cells& count) {
  const std::optional<uint64_t> bits = constant_in(count);
  if (bits && *bits % 8 == 0 && *bits / 8 <= d.size()) return multiply(d, a, b, *bits / 8, true);
  const Cells whole = to_.scratch(2 * d.size());
  multiply(whole, a, b, 0, true);
  shift(Op::Sar, whole, whole, count);
  to_.move(d, whole);
}

/// The high byte is divided at once, and the others a bit at a time.
void Arithmetic::divide(const Cells& d, const Cells& a, const Cells& b, bool wants_quotient) {
  if (d.size() == 1) return to_.emit(wants_quotient ? Operation::Div : Operation::Mod, d[0], a[0], b[0]);
  const size_t top = d.size() - 1;
  const Cells quotient = to_.scratch(d.size());
  const Cells rest = to_.scratch(d.size());
  const Cell turns = to_.scratch(1)[0];
  to_.choose(
      is_zero(rest_of(b, 1)),
      [&] {
        to_.emit(Operation::Div, quotient[top], a[top], b[0]);
        to_.emit(Operation::Mod, rest[0], a[top], b[0]);
      },
      [&] { to_.move({quotient[top], rest[0]}, {Cell::constant(0), a[top]}); });
  const Cells window = joined(part_of(quotient, 0, top), rest);
  to_.move(part_of(quotient, 0, top), a);
  to_.move(joined({turns}, rest_of(rest, 1)), constant_cells(256 - 8 * top, d.size()));
  const Label again = to_.label();
  to_.bind(again);
  to_.emit(Operation::Add, window.back(), window.back(), window.back());
  for (size_t byte = window.size() - 1; byte-- > 0;) {
    to_.choose(
        [&](Label carries) { to_.emit(Operation::Add, window[byte], window[byte], window[byte], carries); },
        [&] { to_.emit(Operation::Or, window[byte + 1], window[byte + 1], Cell::constant(1)); });
  }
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

}  // namespace lutra::sealed
