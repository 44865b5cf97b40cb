#include "vm/trace/assumptions.h"

#include <algorithm>

namespace lutra::vm {

Interval Assumptions::span_of(const Linear& linear) const {
  const Interval root = interval_of(facts_of(linear.root, linear.root.secret().width), linear.is_signed);
  const Integer first = linear.offset + linear.scale * root.first;
  const Integer last = linear.offset + linear.scale * root.last;
  return {std::min(first, last), std::max(first, last)};
}

Facts Assumptions::narrowed_facts_of(const Datum& secret) const {
  const unsigned width = secret.secret().width;
  const Facts& everywhere = secret.secret().known.facts;
  const auto& own = narrowed_[secret.identity()];
  const Facts& facts = own ? own->facts : everywhere;
  const auto* linear = origin_of<Linear>(secret);
  if (linear == nullptr || !narrowed_[linear->root.identity()]) return facts;
  return meet(facts, wrapped(span_of(*linear), width), width).value_or(facts);
}

bool Assumptions::assume(isa::Op comparison, unsigned width, const Datum& a, const Datum& b) {
  const auto facts = where_true(comparison, width, facts_of(a, width), facts_of(b, width));
  return facts && narrow(a, (*facts)[0]) && narrow(b, (*facts)[1]);
}

bool Assumptions::narrow(const Datum& datum, const Facts& facts) {
  if (!datum.is_secret()) return true;
  const Secret& secret = datum.secret();
  const Facts before = facts_of(datum, secret.width);
  const std::optional<Facts> after = meet(before, facts, secret.width);
  if (!after || *after == before) return after.has_value();
  narrowed_.own(datum.identity()) = std::make_shared<const Narrowed>(Narrowed{*after, secret.known.facts});
  if (const auto* linear = origin_of<Linear>(datum)) return narrow_root(*linear, *after, secret.width);
  const auto* test = origin_of<Test>(datum);
  return test == nullptr || !is_exact(*after) || assume_outcome(*test, after->lowest != 0);
}

/// Solves for the root, wherever all the values wrap alike.
bool Assumptions::narrow_root(const Linear& linear, const Facts& facts, unsigned width) {
  const unsigned root_width = linear.root.secret().width;
  const Interval span = span_of(linear);
  std::optional<Facts> root = facts_of(linear.root, root_width);
  for (const bool is_signed : {false, true}) {
    const std::optional<Integer> wrap = common_wrap(span, width, is_signed);
    if (!wrap || !root) continue;
    auto [first, last] = interval_of(facts, is_signed);
    first += *wrap - linear.offset, last += *wrap - linear.offset;
    if (linear.scale < 0) std::swap(first, last);
    root = confined(*root, {ceiling_quotient(first, linear.scale), floor_quotient(last, linear.scale)},
                    root_width, linear.is_signed);
  }
  return root && narrow(linear.root, *root);
}

bool Assumptions::assume_outcome(const Test& test, bool outcome) {
  using enum isa::Op;
  if (test.op != And && test.op != Or)
    return assume(outcome ? test.op : isa::negation_of(test.op), test.width, test.a, test.b);
  if (outcome != (test.op == And)) return true;
  return assume(Eq, test.width, test.a, outcome) && assume(Eq, test.width, test.b, outcome);
}

void Assumptions::weaken_by(const Assumptions& other) {
  for (const uint64_t identity : narrowed_.differences(other.narrowed_, true)) {
    const Narrowed mine = *narrowed_[identity];
    const auto& theirs = other.narrowed_[identity];
    const Facts common = theirs ? join(mine.facts, theirs->facts) : mine.everywhere;
    if (common == mine.everywhere) {
      narrowed_.erase(identity);
    } else {
      narrowed_.own(identity) = std::make_shared<const Narrowed>(Narrowed{common, mine.everywhere});
    }
  }
}

}  // namespace lutra::vm
