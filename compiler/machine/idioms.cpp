#include "compiler/machine/idioms.h"

#include "isa/instructions.h"

namespace lutra::compiler {
namespace {

/// Whether `low` is `value`, or its low bits.
bool is_low_part(const Terms& terms, Value low, Value value) {
  if (low.width >= value.width) return low == value;
  if (low.is_constant()) return value.is_constant() && low.is(value.bits);
  const Term wide = terms.of(value), narrow = terms.of(low);
  return (wide.is_extension() && wide.a == low) || (narrow.op == Op::Trunc && narrow.a == value);
}

bool is_difference(const Terms& terms, Value value, Value a, Value b) {
  const Term term = terms.of(value);
  if (term.op == Op::Neg) return a.is(0) && is_low_part(terms, term.a, b);
  return term.op == Op::Sub && is_low_part(terms, term.a, a) && is_low_part(terms, term.b, b);
}

/// Whether `count` is W - n, or -n modulo W where `other` is n modulo W.
bool is_complement(const Terms& terms, Value count, Value other, unsigned width) {
  if (count.is_constant())
    return other.is_constant() && other.bits <= width && count.bits == width - other.bits;
  const auto unextended = [&](Value value) {
    return terms.of(value).is_extension() ? terms.of(value).a : value;
  };
  const Term term = terms.of(unextended(count));
  other = unextended(other);
  if (term.op == Op::Sub) return term.a.is(width) && unextended(term.b) == other;
  const Term masked = terms.of(other), negated = terms.of(term.a);
  if (term.op != Op::And || !term.b.is(width - 1)) return false;
  const Value n = negated.op == Op::Neg                          ? negated.a
                  : negated.op == Op::Sub && negated.a.is(width) ? negated.b
                                                                 : Value{};
  return n && (n == other || (masked.op == Op::And && masked.b.is(width - 1) && masked.a == n));
}

}  // namespace

std::optional<Term> idiom_of_choice(const Terms& terms, Comparison condition, Value yes, Value no) {
  auto [op, a, b] = condition;
  if (op == Op::Eq || op == Op::Ne) return std::nullopt;
  // From here on the condition is a < b.
  if (op == Op::Lte || op == Op::Gte || op == Op::Slte || op == Op::Sgte) {
    op = isa::negation_of(op);
    std::swap(yes, no);
  }
  if (op == Op::Gt || op == Op::Sgt) std::swap(a, b);
  const bool is_signed = isa::is_signed(op);
  if (is_low_part(terms, yes, a) && is_low_part(terms, no, b))
    return Term{is_signed ? Op::Smin : Op::Min, a.width, a, b};
  if (is_low_part(terms, yes, b) && is_low_part(terms, no, a))
    return Term{is_signed ? Op::Smax : Op::Max, a.width, a, b};
  if (is_signed) {
    if (b.is(0) && is_difference(terms, yes, b, a) && is_low_part(terms, no, a))
      return Term{Op::Abs, a.width, a};
    if (a.is(0) && is_difference(terms, no, a, b) && is_low_part(terms, yes, b))
      return Term{Op::Abs, a.width, b};
    return std::nullopt;
  }
  if (yes.is(0) && is_difference(terms, no, a, b)) return Term{Op::Subsat, a.width, a, b};
  if (no.is(0) && is_difference(terms, yes, b, a)) return Term{Op::Subsat, a.width, b, a};
  if (const Term sum = terms.of(a);
      sum.op == Op::Add && (sum.a == b || sum.b == b) && no == a && yes.is(-1)) {
    return Term{Op::Addsat, a.width, sum.a, sum.b};
  }
  return std::nullopt;
}

std::optional<Term> rotation_of(const Terms& terms, Value a, Value b) {
  Term left = terms.of(a), right = terms.of(b);
  if (left.op == Op::Shr) std::swap(left, right);
  if (left.op != Op::Shl || right.op != Op::Shr || left.a != right.a) return std::nullopt;
  if (is_complement(terms, right.b, left.b, a.width)) return Term{Op::Rol, a.width, left.a, left.b};
  if (is_complement(terms, left.b, right.b, a.width)) return Term{Op::Ror, a.width, left.a, right.b};
  return std::nullopt;
}

}  // namespace lutra::compiler
