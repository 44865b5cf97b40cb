#include "compiler/machine/algebra.h"

#include <bit>

#include "compiler/machine/idioms.h"
#include "isa/address.h"
#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

/// How many instructions deep a truncation is pushed.
constexpr int kNarrowingDepth = 8;

bool is_commutative(Op op) {
  using enum Op;
  return op == Add || op == Mul || op == And || op == Or || op == Xor || op == Min || op == Max ||
         op == Smin || op == Smax;
}

/// Whether the low bits of its result depend only on those of its operands.
bool is_modular(Op op) {
  using enum Op;
  return op == Add || op == Sub || op == Mul || op == And || op == Or || op == Xor || op == Not || op == Neg;
}

bool is_never_negative(const Terms& terms, Value value) {
  return value.is_constant() ? isa::as_signed(value.bits, value.width) >= 0 : terms.of(value).op == Op::Zext;
}

bool is_small_offset(Value value) { return value.is_constant() && value.bits + (1 << 24) < (2 << 24); }

Value fold(const Term& term) {
  const isa::Signature signature{term.op, term.width, {term.a.width, term.b.width, term.c.width}};
  return Value::number(term.width, isa::evaluate(signature, {term.a.bits, term.b.bits, term.c.bits}));
}

}  // namespace

std::optional<bool> decide(const Comparison& comparison) {
  if (comparison.a.is_register() || comparison.b.is_register()) return std::nullopt;
  return fold({comparison.op, 8, comparison.a, comparison.b}).bits != 0;
}

Value Algebra::apply(Term term) {
  if (term.op == Op::Mov) return term.a;
  if (term.op == Op::Advance) return advance(term);
  if (term.op == Op::Csel) return choose(term);
  if (!term.a.is_register() && !term.b.is_register() && !term.c.is_register()) return fold(term);
  if (is_commutative(term.op) && term.a.is_constant()) std::swap(term.a, term.b);
  if (is_never_negative(terms_, term.a) && (term.op == Op::Sar || is_never_negative(terms_, term.b))) {
    term.op = unsigned_form_of(term.op);
  }
  Value better;
  switch (isa::family_of(term.op)) {
    case isa::Family::Move:
      better = term.op == Op::Trunc ? truncate(term) : extend(term);
      break;
    case isa::Family::Logic:
    case isa::Family::Shift:
      better = logic(term);
      break;
    case isa::Family::Comparison:
      better = compare(term);
      break;
    case isa::Family::Extreme:
      better = extreme(term);
      break;
    default:
      better = arithmetic(term);
  }
  return better ? better : make_(term);
}

Value Algebra::resize(Value value, unsigned width, Op extension) {
  if (value.width == width) return value;
  return apply({value.width < width ? extension : Op::Trunc, static_cast<uint8_t>(width), value});
}

Value Algebra::arithmetic(const Term& term) {
  const auto& [op, width, a, b, c] = term;
  if ((op == Op::Add || op == Op::Sub) && b.is(0)) return a;
  if (op == Op::Sub && a.is(0)) return apply({Op::Neg, width, b});
  if (op == Op::Add && b.is_constant() && isa::as_signed(b.bits, width) < 0 &&
      isa::as_signed(-b.bits, width) > 0) {
    return apply({Op::Sub, width, a, Value::number(width, -b.bits)});
  }
  if (op == Op::Mul && b.is(0)) return b;
  if ((op == Op::Mul || op == Op::Div || op == Op::Sdiv) && b.is(1)) return a;
  if (b.is_constant() && std::has_single_bit(b.bits)) {
    if (op == Op::Div) return apply({Op::Shr, width, a, Value::number(width, std::countr_zero(b.bits))});
    if (op == Op::Mod) return apply({Op::And, width, a, Value::number(width, b.bits - 1)});
  }
  return {};
}

Value Algebra::logic(const Term& term) {
  const auto& [op, width, a, b, c] = term;
  if (op == Op::And) {
    if (b.is(0)) return b;
    return b.is(-1) || (b.is(1) && terms_.is_flag(a)) ? a : Value{};
  }
  if (b.is(0)) return a;
  if (op == Op::Xor && b.is(-1)) return apply({Op::Not, width, a});
  if (const Term inner = terms_.of(a); op == Op::Xor && b.is(1) && is_comparison(inner.op)) {
    return apply({isa::negation_of(inner.op), width, inner.a, inner.b});
  }
  if (op == Op::Or) {
    if (const auto rotation = rotation_of(terms_, a, b)) return apply(*rotation);
  }
  if (isa::family_of(op) != isa::Family::Shift) return {};
  if (const Term count = terms_.of(b); count.op == Op::Zext) return apply({op, width, a, count.a});
  if (!b.is_constant() || b.bits < width) return {};
  if (op == Op::Shl || op == Op::Shr) return Value::number(width, 0);
  return apply({op, width, a, Value::number(width, op == Op::Sar ? width - 1 : b.bits % width)});
}

Value Algebra::extreme(const Term& term) {
  if (!term.b) return {};
  if (const Term inner = terms_.of(term.a);
      inner.is_extension() && (inner.op == Op::Sext) == isa::is_signed(term.op)) {
    if (const Value b = terms_.before(inner.op, term.b, inner.a.width)) {
      return resize(apply({term.op, inner.a.width, inner.a, b}), term.width, inner.op);
    }
  }
  if (term.op == Op::Smax && term.b.is(0)) return apply({Op::Relu, term.width, term.a});
  // The sum of two narrow values, held to their range.
  const Term sum = terms_.of(term.a);
  const unsigned width = terms_.of(sum.a).a.width;
  if ((term.op != Op::Min && term.op != Op::Smin) || sum.op != Op::Add || width == 0) return {};
  const Value a = terms_.before(Op::Zext, sum.a, width), b = terms_.before(Op::Zext, sum.b, width);
  return a && b && term.b.is(isa::all_ones(width)) ? resize(apply({Op::Addsat, a.width, a, b}), term.width)
                                                   : Value{};
}

Comparison Algebra::simplify(Comparison comparison) const {
  auto& [op, a, b] = comparison;
  if (a.is_constant() && b.is_register()) return simplify({isa::mirror_of(op), b, a});
  if (is_never_negative(terms_, a) && is_never_negative(terms_, b)) op = unsigned_form_of(op);
  const Term term = terms_.of(a);
  const bool is_equality = op == Op::Eq || op == Op::Ne;
  if (!is_equality || !b.is(0)) return comparison;
  if (is_comparison(term.op)) return {op == Op::Ne ? term.op : isa::negation_of(term.op), term.a, term.b};
  if (term.is_extension() && (terms_.is_flag(term.a) || terms_.uses_of(a) == 1)) {
    return simplify({op, term.a, Value::number(term.a.width, 0)});
  }
  if (term.op == Op::Mul && term.b.is_constant() && !term.b.is(0) && terms_.is_flag(term.a))
    return simplify({op, term.a, b});
  if (term.op == Op::Xor && term.b.is(1) && terms_.is_flag(term.a))
    return simplify({isa::negation_of(op), term.a, b});
  return comparison;
}

Value Algebra::compare(const Term& term) {
  const auto [op, a, b] = simplify({term.op, term.a, term.b});
  if (op == Op::Ne && b.is(0) && terms_.is_flag(a)) return resize(a, term.width);
  return make_({op, term.width, a, b});
}

Value Algebra::choose(const Term& term) {
  const auto& [op, width, condition, yes, no] = term;
  if (condition.is_constant() || yes == no) return condition.is(0) ? no : yes;
  const Comparison test = test_of(condition);
  if (const auto idiom = idiom_of_choice(terms_, test, yes, no)) return resize(apply(*idiom), width);
  if (yes.is(1) && no.is(0)) return apply({test.op, width, test.a, test.b});
  if (yes.is(0) && no.is(1)) return apply({isa::negation_of(test.op), width, test.a, test.b});
  if (no.is(0)) return make_({Op::Cdup, width, condition, yes});
  return make_(yes.is(0) ? Term{Op::Ncdup, width, condition, no} : term);
}

Value Algebra::advance(const Term& term) {
  if (term.b.is(0)) return term.a;
  if (term.a.is_constant() && term.b.is_constant())
    return {term.a.kind, 64, isa::advance(term.a.bits, term.b.bits)};
  const Term inner = terms_.of(term.a);
  if (inner.op == Op::Advance && is_small_offset(inner.b) && is_small_offset(term.b)) {
    return advance({Op::Advance, 64, inner.a, Value::number(64, inner.b.bits + term.b.bits)});
  }
  return make_(term);
}

Value Algebra::extend(const Term& term) {
  const Term inner = terms_.of(term.a);
  if (!term.is_extension()) return {};
  if (inner.op == Op::Zext || inner.op == term.op) return apply({inner.op, term.width, inner.a});
  if (is_comparison(inner.op) && terms_.uses_of(term.a) == 1)
    return make_({inner.op, term.width, inner.a, inner.b});
  return {};
}

/// Whether the low bits can be had with no instruction at the full width.
bool Algebra::can_narrow(Value value, unsigned width, int depth) const {
  const Term term = terms_.of(value);
  if (!value.is_register() || term.is_extension()) return true;
  if (depth == 0 || terms_.uses_of(value) > 1) return false;
  const auto fits = [&](Op extension, Value operand) {
    return static_cast<bool>(terms_.before(extension, operand, width));
  };
  if (is_modular(term.op))
    return can_narrow(term.a, width, depth - 1) && can_narrow(term.b, width, depth - 1);
  switch (term.op) {
    case Op::Shl:
      return can_narrow(term.a, width, depth - 1);
    case Op::Shr:
      return fits(Op::Zext, term.a);
    case Op::Sar:
    case Op::Abs:
      return fits(Op::Sext, term.a);
    case Op::Div:
    case Op::Mod:
    case Op::Subsat:
      return fits(Op::Zext, term.a) && fits(Op::Zext, term.b);
    case Op::Sdiv:
    case Op::Smod:
      return fits(Op::Sext, term.a) && fits(Op::Sext, term.b);
    default:
      return is_comparison(term.op);
  }
}

/// C computes in `int`, and narrows when it assigns.
Value Algebra::truncate(const Term& term) {
  const Term inner = terms_.of(term.a);
  if (inner.is_extension() || inner.op == Op::Trunc) return resize(inner.a, term.width, inner.op);
  if (!can_narrow(term.a, term.width, kNarrowingDepth)) return {};
  if (is_comparison(inner.op)) return make_({inner.op, term.width, inner.a, inner.b});
  const bool keeps_count = !inner.b || isa::family_of(inner.op) == isa::Family::Shift;
  const Value a = resize(inner.a, term.width);
  return apply({inner.op, term.width, a, keeps_count ? inner.b : resize(inner.b, term.width)});
}

}  // namespace lutra::compiler
