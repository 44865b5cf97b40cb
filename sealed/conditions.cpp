// Comparisons as branches, and what is selected by them.
#include <algorithm>

#include "isa/instructions.h"
#include "sealed/arithmetic.h"

namespace lutra::sealed {

Condition Arithmetic::inverted(Condition condition) {
  return [this, condition = std::move(condition)](Label target) {
    to_.choose(condition, [] {}, [&] { to_.go(target); });
  };
}

Condition Arithmetic::equal(const Cells& a, const Cells& b) {
  return [=, this](Label target) {
    if (a.size() == 1) return to_.emit(Operation::Or, to_.sink(), a[0], b[0], target);
    to_.choose(equal({a[0]}, {b[0]}), [&] { equal(rest_of(a, 1), rest_of(b, 1))(target); });
  };
}

Condition Arithmetic::less(const Cells& a, const Cells& b, bool is_signed) {
  if (a.size() > 1) {
    return [=, this](Label target) {
      const size_t top = a.size() - 1;
      to_.choose(
          equal({a[top]}, {b[top]}), [&] { less(part_of(a, 0, top), part_of(b, 0, top), false)(target); },
          [&] { less({a[top]}, {b[top]}, is_signed)(target); });
    };
  }
  // A constant on the left would take a cycle to load, and c < b is the opposite of b < c + 1.
  if (a[0].is_constant && !b[0].is_constant) {
    if (a[0].value == (is_signed ? 0x7f : 0xff)) return [](Label) {};
    return inverted(less(b, {Cell::constant(a[0].value + 1)}, is_signed));
  }
  return [=, this](Label target) {
    to_.emit(is_signed ? Operation::Xor : Operation::Sub, to_.sink(), a[0], b[0], target);
  };
}

Condition Arithmetic::compare(isa::Op op, const Cells& a, const Cells& b) {
  using enum isa::Op;
  if (op == Eq) return equal(a, b);
  if (op == Ne) return inverted(equal(a, b));
  const bool is_signed = isa::is_signed(op);
  if (op == Lt || op == Slt) return less(a, b, is_signed);
  if (op == Gt || op == Sgt) return less(b, a, is_signed);
  return inverted(op == Lte || op == Slte ? less(b, a, is_signed) : less(a, b, is_signed));
}

void Arithmetic::select(const Cells& d, const Condition& condition, const Cells& yes, const Cells& no) {
  to_.choose(condition, [&] { to_.move(d, yes); }, [&] { to_.move(d, no); });
}

void Arithmetic::set_flag(const Cells& d, const Condition& condition) {
  select(d, condition, constant_cells(1, d.size()), constant_cells(0, d.size()));
}

void Arithmetic::negate_if(const Cells& d, const Condition& condition, const Cells& a) {
  to_.choose(
      condition, [&] { add(Operation::Sub, d, constant_cells(0, d.size()), a); }, [&] { to_.move(d, a); });
}

void Arithmetic::apart(const Cells& d, const Cells& read, const std::function<void(const Cells&)>& write) {
  const bool overlaps = d.size() > 1 && std::ranges::find_first_of(d, read) != d.end();
  const Cells out = overlaps ? to_.scratch(d.size()) : d;
  write(out);
  to_.move(d, out);
}

}  // namespace lutra::sealed
