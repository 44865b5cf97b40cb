// Shifts and rotations, of numbers of any length.
#include <algorithm>
#include <array>

#include "sealed/arithmetic.h"

namespace lutra::sealed {
namespace {

using isa::Op;

/// `a` moved by whole bytes, with `fill` in their place. It takes no instruction.
Cells moved_bytes(Op op, const Cells& a, size_t bytes, Cell fill) {
  if (op == Op::Rol) return part_of(joined(a, a), a.size() - bytes % a.size(), a.size());
  const Cells fills(std::min(bytes, a.size()), fill);
  return op == Op::Shl ? resized(joined(fills, a), a.size()) : rest_of(joined(a, fills), fills.size());
}

}  // namespace

void Arithmetic::shift(Op op, const Cells& d, const Cells& a, const Cells& count) {
  if (op == Op::Rol || op == Op::Ror) {
    const Cell left = op == Op::Rol ? count[0] : to_.compute(Operation::Sub, Cell::constant(0), count[0]);
    if (d.size() == 1) return to_.emit(Operation::Rol, d[0], a[0], left);
    if (d.size() > 2) return shift_long(Op::Rol, d, a, left);
    return apart(d, joined(a, {left}), [&](const Cells& out) { rotate_word(out, a, left); });
  }
  Cell by = count[0];
  if (const std::optional<uint64_t> high = constant_in(rest_of(count, 1))) {
    if (*high != 0) by = Cell::constant(0xff);
  } else {
    by = to_.scratch(1)[0];
    select({by}, is_zero(rest_of(count, 1)), {count[0]}, {Cell::constant(0xff)});
  }
  if (d.size() > 2) return shift_long(op, d, a, by);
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

/// For `shl`, `shr`, `sar` and `rol`: first by whole bytes, a bit of the count at a time, and then by the
/// rest.
void Arithmetic::shift_long(Op op, const Cells& d, const Cells& a, Cell count) {
  const size_t size = a.size();
  const Cell fill =
      op == Op::Sar ? to_.compute(Operation::Sar, a.back(), Cell::constant(7)) : Cell::constant(0);
  Cells value = a;
  if (count.is_constant) {
    value = moved_bytes(op, a, count.value / 8, fill);
  } else {
    const std::array buffers = {to_.scratch(size), to_.scratch(size)};
    for (size_t stage = 0, bytes = 1; bytes < size; ++stage, bytes *= 2) {
      const Cell bit = to_.compute(Operation::And, count, Cell::constant(8 * bytes));
      select(buffers[stage % 2], is_zero({bit}), value, moved_bytes(op, value, bytes, fill));
      value = buffers[stage % 2];
    }
    if (op != Op::Rol)
      select(value, less({count}, {Cell::constant(8 * size)}, false), value, Cells(size, fill));
  }
  const Cell bits = to_.compute(Operation::And, count, Cell::constant(7));
  apart(d, value, [&](const Cells& out) {
    if (bits == Cell::constant(0)) return to_.move(out, value);
    const bool goes_left = op == Op::Shl || op == Op::Rol;
    const Cells neighbours = moved_bytes(op, value, 1, fill);
    const Cell back = to_.compute(Operation::Sub, Cell::constant(8), bits);
    const Cell spilt = to_.scratch(1)[0];
    for (size_t byte = 0; byte < size; ++byte) {
      to_.emit(goes_left ? Operation::Shl : Operation::Shr, out[byte], value[byte], bits);
      if (neighbours[byte] == Cell::constant(0)) continue;
      to_.emit(goes_left ? Operation::Shr : Operation::Shl, spilt, neighbours[byte], back);
      to_.emit(Operation::Or, out[byte], out[byte], spilt);
    }
  });
}

}  // namespace lutra::sealed
