#include "vm/trace/calculator.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"
#include "vm/trace/pointees.h"

namespace lutra::vm {
namespace {

using isa::Op;

/// With no larger a scale, the span of a linear secret fits an `Integer`.
constexpr Integer kMostScale = Integer{1} << 32;

/// `linear` times `factor`, plus `term`.
std::optional<Linear> transformed(Linear linear, uint64_t factor, uint64_t term, unsigned width) {
  linear.scale = isa::as_signed(linear.scale * factor, width);
  linear.offset = (linear.offset * factor + term) & isa::all_ones(width);
  if (linear.scale == 0 || linear.scale > kMostScale || linear.scale < -kMostScale) return std::nullopt;
  return linear;
}

Origin test_of(const isa::Signature& signature, const Datum& a, const Facts& of_a, const Datum& b,
               const Facts& of_b) {
  const Op op = signature.op;
  const uint8_t width = signature.operands[0];
  if (isa::family_of(op) == isa::Family::Comparison) return Test{op, width, a, b};
  if (!is_flag(of_a) || !is_flag(of_b)) return {};
  if (op == Op::And || op == Op::Or) return Test{op, width, a, b};
  return op == Op::Xor ? Test{Op::Ne, width, a, b} : Origin();
}

bool is_predecessor(const Datum& less, const Datum& secret, unsigned width) {
  const auto* linear = origin_of<Linear>(less);
  return linear != nullptr && linear->root == secret && linear->scale == 1 &&
         linear->offset == isa::all_ones(width);
}

}  // namespace

const Assumptions Calculator::kNoAssumptions;

Datum Calculator::resize(const Datum& x, uint8_t from, uint8_t to, bool is_signed) const {
  if (from == to) return x;
  return apply({to > from        ? (is_signed ? Op::Sext : Op::Zext)
                : 2 * to == from ? Op::Lo
                                 : Op::Trunc,
                to,
                {from}},
               x);
}

Datum Calculator::record(const isa::Signature& signature, const Operands& operands, const Knowledge& known,
                         Origin origin) const {
  const auto is_ready = [&](const Known& operand) {
    return is_exact(operand.facts) || recorder_->has_node(*operand.datum);
  };
  const auto plain = [](const Known& operand) {
    return is_exact(operand.facts) ? operand.facts.lowest : *operand.datum;
  };
  std::optional<Value> node;
  if (records_ && !is_exact(known.facts) && std::ranges::all_of(operands, is_ready)) {
    std::array<Value, 3> nodes;
    std::ranges::transform(operands, nodes.begin(),
                           [&](const Known& operand) { return recorder_->node_of(plain(operand)); });
    node = graph().apply(signature, nodes[0], nodes[1], nodes[2], known.facts);
  }
  Datum result = recorder_->make(signature.width, known, node, std::move(origin));
  if (recorder_->follows_bytes() && result.is_secret())
    result.secret().by_byte =
        byte_function_of(signature, {plain(operands[0]), plain(operands[1]), plain(operands[2])});
  return result;
}

Datum Calculator::apply_to_secrets(const isa::Signature& signature,
                                   const std::array<const Datum*, 3>& data) const {
  const unsigned width = signature.width;
  const auto know = [&](size_t place) {
    return Known{data[place], facts_of(*data[place], std::max<unsigned>(signature.operands[place], 8))};
  };
  const Operands operands = {know(0), know(1), know(2)};
  const auto& [a, b, c] = operands;
  if (!recorder_->keeps_facts()) return record(signature, operands, {no_facts(width)}, {});
  if (is_exact(a.facts) && is_exact(b.facts) && is_exact(c.facts))
    return isa::evaluate(signature, {a.facts.lowest, b.facts.lowest, c.facts.lowest});
  if (isa::family_of(signature.op) == isa::Family::Selection) return apply_selection(signature, operands);
  if (std::optional<Datum> simpler = simplified(signature, a, b)) return std::move(*simpler);

  Facts facts = facts_after(signature, a.facts, b.facts, c.facts);
  const auto learn = [&](const Facts& more) { facts = meet(facts, more, width).value_or(facts); };
  for (const auto& [x, less] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    // x & (x - 1) lacks the lowest bit of x.
    if (signature.op == Op::And && is_predecessor(*less->datum, *x->datum, width))
      learn({.zeros = isa::all_ones(std::countr_one(x->facts.zeros) + 1)});
  }
  std::optional<Linear> linear = linear_result(signature, a, b);
  if (!linear)
    return record(signature, operands, {facts}, test_of(signature, *a.datum, a.facts, *b.datum, b.facts));
  learn(wrapped(assumptions_->span_of(*linear), width));
  return record(signature, operands, {facts}, std::move(*linear));
}

Datum Calculator::apply_selection(const isa::Signature& signature, const Operands& operands) const {
  const Datum zero;
  const Datum& condition = *operands[0].datum;
  const Datum& yes = signature.op == Op::Ncdup ? zero : *operands[1].datum;
  const Datum& no = signature.op == Op::Csel   ? *operands[2].datum
                    : signature.op == Op::Cdup ? zero
                                               : *operands[1].datum;
  const uint8_t width = signature.operands[0];
  if (operands[0].facts.lowest > 0 || yes == no) return yes;
  if (operands[0].facts.highest == 0) return no;
  // An arm that the condition compares is narrowed as a branch would narrow it.
  const auto* test = origin_of<Test>(condition);
  const auto is_compared = [&](const Datum& arm) {
    if (!arm.is_secret() || test == nullptr) return false;
    const Datum root = linear_of(arm).root;
    return arm == test->a || arm == test->b || root == test->a || root == test->b;
  };
  Assumptions if_set = *assumptions_;
  Assumptions if_clear = *assumptions_;
  if (is_compared(yes) && !if_set.assume(Op::Ne, width, condition, 0)) return no;
  if (is_compared(no) && !if_clear.assume(Op::Eq, width, condition, 0)) return yes;
  return choose(condition, width, signature.width, {yes, if_set}, {no, if_clear});
}

Datum Calculator::choose(const Datum& condition, uint8_t condition_width, uint8_t width, const Arm& yes,
                         const Arm& no) const {
  if (yes.datum == no.datum) return yes.datum;
  const Knowledge known =
      join(yes.assumptions.knowledge_of(yes.datum, width), no.assumptions.knowledge_of(no.datum, width),
           recorder_->may_be_address(width));
  // The arms stay as they are even where the condition fixes them, so that the optimiser sees a minimum as
  // one.
  const auto as_it_is = [](const Datum& datum, unsigned bits) {
    return Known{&datum, kNoAssumptions.facts_of(datum, bits)};
  };
  return record({Op::Csel, width, {condition_width, width, width}},
                {as_it_is(condition, condition_width), as_it_is(yes.datum, width), as_it_is(no.datum, width)},
                known, {});
}

/// An operand, or a cheaper instruction, if the facts show that it gives the same.
std::optional<Datum> Calculator::simplified(const isa::Signature& signature, const Known& a,
                                            const Known& b) const {
  const uint8_t width = signature.operands[0];
  const bool is_signed = isa::is_signed(signature.op);
  const Interval x = interval_of(a.facts, is_signed);
  const Interval y = interval_of(b.facts, is_signed);
  const bool are_same = *a.datum == *b.datum && signature.operands[1] != 0;
  const auto either = [&](bool first, bool second) -> std::optional<Datum> {
    return first ? *a.datum : second ? *b.datum : std::optional<Datum>();
  };
  const auto instead = [&](bool is_alike, Op op) -> std::optional<Datum> {
    return is_alike ? apply({op, signature.width, signature.operands}, *a.datum, *b.datum)
                    : std::optional<Datum>();
  };
  const auto fits = [&](Integer first, Integer last) {
    return common_wrap({first, last}, width, is_signed) == 0;
  };
  const auto within = [](const Known& inner, const Known& outer) {
    return (~inner.facts.zeros & ~outer.facts.ones) == 0;
  };
  // clang-format off
  switch (signature.op) {
    case Op::Mov:  return *a.datum;
    case Op::And:  return either(are_same || within(a, b), within(b, a));
    case Op::Or:   return either(are_same || within(b, a), within(a, b));
    case Op::Xor:  return are_same ? Datum() : either(b.is(0), a.is(0));
    case Op::Add:  return a.is(0) || b.is(0) ? either(b.is(0), true) : by_common_root(signature, *a.datum, *b.datum);
    case Op::Sub:  return b.is(0) ? *a.datum : by_common_root(signature, *a.datum, *b.datum);
    case Op::Mul:  return either(b.is(1), a.is(1));
    case Op::Div:  return either(b.is(1), false);
    case Op::Mod:  return either(x.last < y.first, false);
    case Op::Sdiv: return instead(x.first >= 0 && y.first >= 0, Op::Div);
    case Op::Smod: return instead(x.first >= 0 && y.first >= 0, Op::Mod);
    case Op::Abs:    case Op::Relu:    return either(x.first >= 0, false);
    case Op::Min:    case Op::Smin:    return either(are_same || x.last <= y.first, y.last <= x.first);
    case Op::Max:    case Op::Smax:    return either(are_same || y.last <= x.first, x.last <= y.first);
    case Op::Addsat: case Op::Saddsat: return instead(fits(x.first + y.first, x.last + y.last), Op::Add);
    case Op::Subsat: case Op::Ssubsat: return instead(fits(x.first - y.last, x.last - y.first), Op::Sub);
    default:       break;
  }
  // clang-format on
  const isa::Family family = isa::family_of(signature.op);
  if (family == isa::Family::Shift) return either(b.is(0), false);
  return family == isa::Family::Comparison ? by_common_root(signature, *a.datum, *b.datum) : std::nullopt;
}

/// The difference, or the order, of two secrets that lie a constant apart; or the sum of two that cancel.
std::optional<Datum> Calculator::by_common_root(const isa::Signature& signature, const Datum& a,
                                                const Datum& b) const {
  if (!a.is_secret() || !b.is_secret()) return std::nullopt;
  const bool adds = signature.op == Op::Add;
  if (a == b && !adds) return isa::evaluate(signature, {});
  const Linear x = linear_of(a);
  const Linear y = linear_of(b);
  if (!(x.root == y.root) || x.scale != (adds ? -y.scale : y.scale) || x.is_signed != y.is_signed)
    return std::nullopt;
  if (adds || signature.op == Op::Sub || signature.op == Op::Eq || signature.op == Op::Ne)
    return isa::evaluate(signature, {x.offset, y.offset});
  const unsigned width = signature.operands[0];
  isa::Arguments least = {};
  for (size_t place = 0; const Linear* linear : {&x, &y}) {
    const Interval span = assumptions_->span_of(*linear);
    if (!common_wrap(span, width, isa::is_signed(signature.op))) return std::nullopt;
    least[place++] = span.first & isa::all_ones(width);
  }
  return isa::evaluate(signature, least);
}

/// A secret's extension to any width, in terms of its own root where it does not wrap.
Linear Calculator::extended(const Datum& datum, bool is_signed) const {
  const auto* own = origin_of<Linear>(datum);
  if (own == nullptr) return {datum, is_signed};
  Linear linear = *own;
  // A root that is no narrower may be read either way.
  for (int ways = linear.root.secret().width >= datum.secret().width ? 2 : 1; ways > 0; --ways) {
    if (const auto wrap = common_wrap(assumptions_->span_of(linear), datum.secret().width, is_signed)) {
      linear.offset -= *wrap;
      return linear;
    }
    linear.is_signed = !linear.is_signed;
  }
  return {datum, is_signed};
}

std::optional<Linear> Calculator::linear_result(const isa::Signature& signature, const Known& a,
                                                const Known& b) const {
  const unsigned width = signature.width;
  if (!is_exact(a.facts) && !is_exact(b.facts)) return std::nullopt;
  const bool first_is_secret = !is_exact(a.facts);
  if (!first_is_secret && is_exact(b.facts)) return std::nullopt;
  const Datum& secret = first_is_secret ? *a.datum : *b.datum;
  const uint64_t constant = (first_is_secret ? b : a).facts.lowest;
  const auto with = [&](uint64_t factor, uint64_t term) {
    return transformed(linear_of(secret), factor, term, width);
  };
  // clang-format off
  switch (signature.op) {
    case Op::Add: return with(1, constant);
    case Op::Sub: return first_is_secret ? with(1, -constant) : with(UINT64_MAX, constant);
    case Op::Neg: return with(UINT64_MAX, 0);
    case Op::Mul: return with(constant, 0);
    case Op::Shl: return first_is_secret && constant < width ? with(uint64_t{1} << constant, 0) : std::nullopt;
    case Op::Lo:   case Op::Trunc: return with(1, 0);
    case Op::Zext: case Op::Sext:  return transformed(extended(secret, signature.op == Op::Sext), 1, 0, width);
    default:      return std::nullopt;
  }
  // clang-format on
}

}  // namespace lutra::vm
