#include "vm/trace/reach.h"

#include <algorithm>
#include <bit>

namespace lutra::vm {
namespace {

/// Rewrites it so that the stride is positive, and the index's lowest bit is unknown. Both are only wiring.
void normalise(Indexing& at, const Calculator& calculator) {
  const uint8_t width = at.index_width;
  if (at.stride < 0) {
    at.index = calculator.apply({isa::Op::Not, width, {width}}, at.index);
    at.origin += at.stride * (at.is_signed ? -1 : Integer{isa::all_ones(width)});
    at.stride = -at.stride;
  }
  const Facts facts = calculator.facts_of(at.index, width);
  const unsigned known = std::countr_one(facts.zeros | facts.ones);
  if (known == 0 || is_exact(facts)) return;
  at.index =
      calculator.apply({at.is_signed ? isa::Op::Sar : isa::Op::Shr, width, {width, 16}}, at.index, known);
  at.origin += at.stride * (facts.ones & isa::all_ones(known));
  at.stride <<= known;
}

}  // namespace

uint32_t Reach::most_held() const {
  const int unknown = std::popcount(~(facts.zeros | facts.ones));
  return unknown >= 32 ? count : std::min(count, 1U << unknown);
}

Reach Reach::half(bool high) const {
  Reach part = *this;
  part.size = size / 2;
  part.first_byte += high * part.size;
  return part;
}

Reach reach_of(uint32_t object, uint32_t bytes, uint8_t size, Indexing indexing,
               const Calculator& calculator) {
  using enum isa::Op;
  normalise(indexing, calculator);
  const auto& [index, width, is_signed, origin, stride] = indexing;
  Reach reach{object, size, calculator.resolved(index), width, is_signed, calculator.facts_of(index, width)};
  const Interval possible = interval_of(reach.facts, is_signed);
  const Integer first = std::max(possible.first, ceiling_quotient(-origin, stride));
  const Integer last = std::min(possible.last, floor_quotient(Integer{bytes} - size - origin, stride));
  if (first > last) return reach;
  const uint64_t mask = isa::all_ones(width);
  reach.first_index = first & mask;
  reach.count = last - first + 1;
  reach.first_byte = origin + stride * first;
  reach.stride = reach.count > 1 ? stride : size;
  // Read as unsigned, a negative index is past the end, so one comparison often does for both ends.
  const bool as_signed = first < 0;
  const bool has_floor = first > possible.first && first != 0;
  const bool has_ceiling = last < possible.last || (possible.first < 0 && !as_signed);
  reach.inside = 1;
  if (has_floor) reach.inside = calculator.compare(as_signed ? Sgte : Gte, width, index, reach.first_index);
  if (has_ceiling) {
    const Datum below =
        calculator.compare(as_signed ? Slte : Lte, width, index, static_cast<uint64_t>(last & mask));
    reach.inside = has_floor ? calculator.apply(And, 8, reach.inside, below) : below;
  }
  return reach;
}

}  // namespace lutra::vm
