#include "vm/trace/assumptions.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

template <class Entry, class AreEqual>
void rest_entries(SharedArray<Entry>& own, const SharedArray<Entry>& weaker, const AreEqual& are_equal) {
  constexpr size_t kMostOwnEntries = 32;
  std::vector<uint64_t> kept = own.differences(weaker, true);
  std::erase_if(kept, [&](uint64_t identity) { return are_equal(own[identity], weaker[identity]); });
  const SharedArray<Entry> before = std::exchange(own, weaker);
  if (kept.size() > kMostOwnEntries) return;
  for (const uint64_t identity : kept) own.own(identity) = before[identity];
}

}  // namespace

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
  return facts && narrow(a, (*facts)[0]) && narrow(b, (*facts)[1]) && relate(comparison, a, b);
}

bool Assumptions::relate(isa::Op comparison, const Datum& a, const Datum& b) {
  // Two bytes in each order that there is.
  static constexpr std::array<isa::Arguments, 5> kOrders = {{{0, 0}, {0, 1}, {1, 0}, {0, 128}, {128, 0}}};
  if (!a.is_secret() || !b.is_secret() || a == b) return true;
  if (a.identity() < b.identity()) return relate(isa::mirror_of(comparison), b, a);
  Relation& relation = relations_.own(a.identity());
  if (relation.other != b.identity()) relation = {b.identity()};
  for (size_t order = 0; order < kOrders.size(); ++order)
    relation.ruled_out |= (isa::evaluate({comparison, 8, {8, 8}}, kOrders[order]) == 0) << order;
  return relation.ruled_out != isa::all_ones(kOrders.size());
}

bool Assumptions::assume(const ByteFunction& function, bool is_set) {
  const auto& before = byte_sets_[function.byte.identity()];
  const Facts facts = facts_of(function.byte, 8);
  ByteSet after;
  for (size_t value = 0; value < after.size(); ++value)
    after[value] = (function.values[value] != 0) == is_set && admits(facts, value, 8);
  if (before) after &= *before;
  byte_sets_.own(function.byte.identity()) = std::make_shared<const ByteSet>(after);
  return after.any();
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
  for (const uint64_t identity : relations_.differences(other.relations_, true)) {
    const Relation mine = relations_[identity], theirs = other.relations_[identity];
    if (mine.other == theirs.other && (mine.ruled_out & theirs.ruled_out) != 0) {
      relations_.own(identity).ruled_out &= theirs.ruled_out;
    } else {
      relations_.erase(identity);
    }
  }
  for (const uint64_t identity : byte_sets_.differences(other.byte_sets_, true)) {
    const auto& theirs = other.byte_sets_[identity];
    if (const ByteSet either = theirs ? *byte_sets_[identity] | *theirs : ~ByteSet(); either.all()) {
      byte_sets_.erase(identity);
    } else {
      byte_sets_.own(identity) = std::make_shared<const ByteSet>(either);
    }
  }
}

void Assumptions::rest_on(const Assumptions& weaker) {
  const auto hold_the_same = [](const auto& mine, const auto& theirs) { return theirs && *mine == *theirs; };
  rest_entries(narrowed_, weaker.narrowed_, hold_the_same);
  rest_entries(byte_sets_, weaker.byte_sets_, hold_the_same);
  rest_entries(relations_, weaker.relations_, std::equal_to());
}

}  // namespace lutra::vm
