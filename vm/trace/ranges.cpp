#include "vm/trace/ranges.h"

#include <algorithm>
#include <bit>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

/// The least value from `lowest` on that has the known bits.
std::optional<uint64_t> least_with_bits(uint64_t lowest, uint64_t zeros, uint64_t ones) {
  const uint64_t wrong = (lowest & zeros) | (~lowest & ones);
  if (wrong == 0) return lowest;
  // Some clear bit, no lower than the highest wrong one, must be set; below it only the known ones stay.
  const uint64_t candidates = ~lowest & ~zeros & ~(std::bit_floor(wrong) - 1);
  if (candidates == 0) return std::nullopt;
  const uint64_t raised = candidates & -candidates;
  return (lowest & -raised) | raised | (ones & (raised - 1));
}

/// The tight facts of the values in `part` that have the known bits. They all have one sign.
std::optional<Facts> tight_part(Interval part, uint64_t zeros, uint64_t ones, unsigned width) {
  if (part.first > part.last) return std::nullopt;
  const std::optional<uint64_t> lowest = least_with_bits(part.first, zeros, ones);
  const std::optional<uint64_t> flipped = least_with_bits(~static_cast<uint64_t>(part.last), ones, zeros);
  if (!lowest || !flipped || *lowest > ~*flipped) return std::nullopt;
  const uint64_t highest = ~*flipped;
  const uint64_t alike = ~isa::all_ones(std::bit_width(*lowest ^ highest));
  return Facts{zeros | (~highest & alike),     ones | (highest & alike),      *lowest, highest,
               isa::as_signed(*lowest, width), isa::as_signed(highest, width)};
}

std::optional<Facts> tightened(const Facts& facts, unsigned width) {
  if ((facts.zeros & facts.ones) != 0) return std::nullopt;
  const Integer half = Integer{1} << (width - 1);
  const auto part = [&](Integer first, Integer shift) {
    return tight_part({std::max({first, Integer{facts.lowest}, facts.signed_lowest + shift}),
                       std::min({first + half - 1, Integer{facts.highest}, facts.signed_highest + shift})},
                      facts.zeros, facts.ones, width);
  };
  const std::optional<Facts> positive = part(0, 0);
  const std::optional<Facts> negative = part(half, 2 * half);
  if (positive && negative) return join(*positive, *negative);
  return positive ? positive : negative;
}

/// Only an end of an interval can be taken from it.
std::optional<Facts> without(const Facts& facts, const Facts& other, unsigned width) {
  if (!is_exact(other)) return facts;
  std::optional<Facts> rest = facts;
  for (const bool is_signed : {false, true}) {
    const Integer value = interval_of(other, is_signed).first;
    const auto [first, last] = interval_of(facts, is_signed);
    if (rest && (first == value || last == value))
      rest = confined(*rest, {first + (first == value), last - (last == value)}, width, is_signed);
  }
  return rest;
}

std::optional<std::array<Facts, 2>> both(const std::optional<Facts>& a, const std::optional<Facts>& b) {
  if (!a || !b) return std::nullopt;
  return std::array{*a, *b};
}

}  // namespace

std::optional<Integer> common_wrap(Interval interval, unsigned width, bool is_signed) {
  const Integer shift = is_signed ? Integer{1} << (width - 1) : 0;
  const Integer turns = (interval.first + shift) >> width;
  if (turns != (interval.last + shift) >> width) return std::nullopt;
  return turns << width;
}

Facts wrapped(Interval interval, unsigned width) {
  for (const bool is_signed : {false, true}) {
    if (const std::optional<Integer> wrap = common_wrap(interval, width, is_signed))
      return *confined(no_facts(width), {interval.first - *wrap, interval.last - *wrap}, width, is_signed);
  }
  return no_facts(width);
}

std::optional<Facts> meet(const Facts& a, const Facts& b, unsigned width) {
  return tightened(
      {a.zeros | b.zeros, a.ones | b.ones, std::max(a.lowest, b.lowest), std::min(a.highest, b.highest),
       std::max(a.signed_lowest, b.signed_lowest), std::min(a.signed_highest, b.signed_highest)},
      width);
}

std::optional<Facts> confined(const Facts& facts, Interval interval, unsigned width, bool is_signed) {
  const Interval before = interval_of(facts, is_signed);
  const Integer first = std::max(interval.first, before.first);
  const Integer last = std::min(interval.last, before.last);
  if (first > last) return std::nullopt;
  if (first == before.first && last == before.last) return facts;
  Facts narrower = facts;
  if (is_signed) {
    narrower.signed_lowest = first, narrower.signed_highest = last;
  } else {
    narrower.lowest = first, narrower.highest = last;
  }
  return tightened(narrower, width);
}

std::optional<std::array<Facts, 2>> where_true(isa::Op comparison, unsigned width, const Facts& a,
                                               const Facts& b) {
  using enum isa::Op;
  if (comparison == Eq) {
    const std::optional<Facts> common = meet(a, b, width);
    return both(common, common);
  }
  if (comparison == Ne) return both(without(a, b, width), without(b, a, width));
  if (comparison == Gt || comparison == Gte || comparison == Sgt || comparison == Sgte) {
    const auto mirrored = where_true(isa::mirror_of(comparison), width, b, a);
    return mirrored ? both((*mirrored)[1], (*mirrored)[0]) : std::nullopt;
  }
  const bool is_signed = isa::is_signed(comparison);
  const int gap = comparison == Lt || comparison == Slt;
  const Integer first = interval_of(a, is_signed).first;
  const Integer last = interval_of(b, is_signed).last;
  return both(confined(a, {first, last - gap}, width, is_signed),
              confined(b, {first + gap, last}, width, is_signed));
}

}  // namespace lutra::vm
