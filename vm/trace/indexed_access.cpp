#include "vm/trace/indexed_access.h"

#include <algorithm>
#include <bit>

#include "vm/trace/pointees.h"

namespace lutra::vm {
namespace {

/// At most this many places are read and written one by one. Reading pages that are packed already pays
/// sooner.
constexpr uint32_t kFewPlaces = 64, kFewPackedPlaces = 16;
/// Of the widest table's index.
constexpr unsigned kTableBits = 16;

}  // namespace

std::vector<IndexedAccess::OnPage> IndexedAccess::pages_of(const Reach& reach) const {
  const MemoryMap::Region& region = map_[reach.object];
  std::vector<OnPage> pages;
  for (uint32_t page = reach.first_byte / Page::kBytes; page <= reach.byte_at(reach.count - 1) / Page::kBytes;
       ++page) {
    const auto place_from = [&](int64_t byte) {
      return static_cast<uint32_t>(
          std::clamp<Integer>(ceiling_quotient(byte - reach.first_byte, reach.stride), 0, reach.count));
    };
    const uint32_t start = page * Page::kBytes;
    const uint32_t first = place_from(start), end = place_from(start + Page::kBytes);
    const bool is_whole = (end - first) * reach.size == std::min(Page::kBytes, region.bytes - start);
    pages.push_back({region.first_page + page, first, end, is_whole && reach.most_held() == reach.count});
  }
  return pages;
}

Summary IndexedAccess::summary(const Reach& reach) const {
  Summary all;
  if (reach.count == 0) return all;
  if (!reach.is_aligned()) {
    for (const bool high : {false, true}) all.add(summary(reach.half(high)), false);
    return {std::nullopt, all.has_secret, all.unset};
  }
  Recorder& recorder = calculator_.recorder();
  const bool addresses = recorder.may_be_address(reach.width());
  for (const OnPage& on : pages_of(reach)) {
    const Page& page = map_.page(pages_, on.number);
    if (on.is_whole) all.add(page.summary(reach.size, recorder), addresses);
    for (uint32_t place = on.first; place < on.end && !on.is_whole; ++place) {
      if (reach.holds(place))
        all.add(page.summary(reach.byte_at(place) % Page::kBytes, reach.size, recorder), addresses);
    }
  }
  return all;
}

Datum IndexedAccess::load(const Reach& reach, bool zero_outside) const {
  Recorder& recorder = calculator_.recorder();
  const uint8_t width = reach.width();
  if (!recorder.keeps_facts() && !recorder.records()) return recorder.unknown(width);
  if (!reach.is_aligned()) {
    const Datum low = load(reach.half(false), zero_outside);
    return joined_halves(low, load(reach.half(true), zero_outside), reach.size, calculator_);
  }
  const bool needs_zero = zero_outside && !(reach.inside == 1);
  if (recorder.keeps_facts() && reach.count == 1 && !needs_zero)
    return map_.read(pages_, reach.object, reach.first_byte, reach.size, calculator_);
  const Summary found = summary(reach);
  if (!found.known) return recorder.make(width, {exactly(0, width)}, 0);
  const Knowledge known =
      needs_zero ? join(*found.known, {exactly(0, width)}, recorder.may_be_address(width)) : *found.known;
  const auto node = [&] {
    if (!found.has_secret && needs_zero && std::bit_width(reach.facts.highest) <= kTableBits)
      return look_up(reach, std::bit_width(reach.facts.highest), known.facts);
    const Value inside = found.has_secret
                             ? load_secret(reach, found.known->facts)
                             : look_up(reach, std::bit_width(reach.count - 1), found.known->facts);
    return needs_zero ? recorder.graph().apply({isa::Op::Csel, width, {8, width, width}},
                                               recorder.node_of(reach.inside), inside, 0, known.facts)
                      : inside;
  };
  Datum result = recorder.make(width, known, recorder.records() ? std::optional(node()) : std::nullopt);
  if (recorder.follows_bytes() && !found.has_secret && result.is_secret())
    result.secret().by_byte = by_byte(reach);
  return result;
}

/// For a reach that has only public elements.
std::shared_ptr<const ByteFunction> IndexedAccess::by_byte(const Reach& reach) const {
  const auto index = byte_function_of(reach.index);
  if (!index) return nullptr;
  const auto element = std::make_shared<ByteFunction>(*index);
  for (uint64_t& value : element->values) {
    const uint64_t place = (value - reach.first_index) & isa::all_ones(reach.index_width);
    value =
        reach.holds(place)
            ? map_.read(pages_, reach.object, reach.byte_at(place), reach.size, calculator_.silent()).bits()
            : 0;
  }
  return element;
}

/// A tree of selections on the index's low `bits`, down to the lowest `leaf_bits`, for the indexes whose
/// higher ones are as in `slot`. A *slot* is an index modulo a power of two that is large enough to tell the
/// places apart.
std::optional<Value> IndexedAccess::pick(const Reach& reach, uint64_t slot, unsigned bits, unsigned leaf_bits,
                                         const Facts& facts, const Leaf& leaf) const {
  if (bits <= leaf_bits) return leaf(slot);
  const uint64_t bit = uint64_t{1} << (bits - 1);
  const auto low =
      (reach.facts.ones & bit) != 0 ? std::nullopt : pick(reach, slot, bits - 1, leaf_bits, facts, leaf);
  const auto high = (reach.facts.zeros & bit) != 0
                        ? std::nullopt
                        : pick(reach, slot | bit, bits - 1, leaf_bits, facts, leaf);
  if (!low || !high || low == high) return low ? low : high;
  const Value chooser =
      calculator_.recorder().node_of(calculator_.apply(isa::Op::And, reach.index_width, reach.index, bit));
  return calculator_.graph().apply(
      {isa::Op::Csel, reach.width(), {reach.index_width, reach.width(), reach.width()}}, chooser, *high, *low,
      facts);
}

TableValues IndexedAccess::table_of(const Reach& reach, unsigned bits, uint64_t first_slot,
                                    size_t size) const {
  TableValues passing;
  const bool lasts =
      map_[reach.object].kind == MemoryMap::Region::Kind::ReadOnly && reach.most_held() == reach.count;
  TableValues& table = lasts ? map_.tables[{reach.object, reach.size, reach.first_index, reach.count,
                                            reach.first_byte, reach.stride, bits, first_slot}]
                             : passing;
  if (table) return table;
  isa::Elements values(size);
  for (size_t entry = 0; entry < size; ++entry) {
    const uint64_t place = (first_slot + entry - reach.first_index) & isa::all_ones(bits);
    if (lasts ? place >= reach.count : !reach.holds(place)) continue;
    const Datum value = map_.read(pages_, reach.object, reach.byte_at(place), reach.size,
                                  Calculator(calculator_.recorder()).silent());
    values[entry] = value.is_secret() ? 0 : value.bits();
  }
  return table = std::make_shared<const isa::Elements>(std::move(values));
}

Value IndexedAccess::look_up(const Reach& reach, unsigned bits, const Facts& facts) const {
  const uint8_t index_width = bits <= 8 ? 8 : 16;
  const size_t size = size_t{1} << std::clamp(bits, 8U, kTableBits);
  const Value index = calculator_.recorder().node_of(
      calculator_.resize(reach.index, reach.index_width, index_width, reach.is_signed));
  return pick(reach, 0, bits, kTableBits, facts,
              [&](uint64_t slot) {
                return calculator_.graph().look_up(table_of(reach, bits, slot, size),
                                                   {isa::Op::Lut, reach.width(), {index_width}}, index, 0,
                                                   facts);
              })
      .value_or(0);
}

Value IndexedAccess::load_secret(const Reach& reach, const Facts& facts) const {
  const bool are_packed = std::ranges::all_of(
      pages_of(reach), [&](const OnPage& on) { return map_.page(pages_, on.number).is_packed(); });
  const bool by_pages = reach.most_held() > (are_packed ? kFewPackedPlaces : kFewPlaces);
  const auto cell_of_index = [&](uint64_t index) {
    const uint64_t place = (index - reach.first_index) & isa::all_ones(reach.index_width);
    return reach.holds(place) ? cell_at(reach, place) : 0;
  };
  return map_.loads.find(calculator_.graph(), described(reach, by_pages), cell_of_index,
                         [&] { return load_anew(reach, by_pages, facts); });
}

EarlierLoads::Load IndexedAccess::described(const Reach& reach, bool by_pages) const {
  Recorder& recorder = calculator_.recorder();
  const Integer first = reach.is_signed ? Integer{isa::as_signed(reach.first_index, reach.index_width)}
                                        : Integer{reach.first_index};
  const Facts inside = wrapped({first, first + reach.count - 1}, reach.index_width);
  EarlierLoads::Load load{{reach.object, 4U * reach.size + 2 * by_pages + reach.is_signed, reach.stride,
                           static_cast<uint64_t>(reach.first_byte - first * reach.stride)},
                          reach.width(),
                          recorder.node_of(reach.index),
                          meet(reach.facts, inside, reach.index_width).value_or(inside)};
  for (const OnPage& on : pages_of(reach)) {
    if (by_pages) load.contents.emplace_back(on.number, map_.page(pages_, on.number).pack(recorder));
    for (uint32_t place = on.first; place < on.end && !by_pages; ++place) {
      if (reach.holds(place)) load.contents.emplace_back(reach.byte_at(place), cell_at(reach, place));
    }
  }
  return load;
}

Value IndexedAccess::cell_at(const Reach& reach, uint32_t place) const {
  return calculator_.recorder().node_of(
      map_.read(pages_, reach.object, reach.byte_at(place), reach.size, calculator_));
}

Value IndexedAccess::load_anew(const Reach& reach, bool by_pages, const Facts& facts) const {
  if (by_pages) return calculator_.graph().load(packed_access(reach), facts);
  const unsigned bits = std::bit_width(reach.count - 1);
  return pick(reach, 0, bits, 0, facts,
              [&](uint64_t slot) -> std::optional<Value> {
                const uint64_t place = (slot - reach.first_index) & isa::all_ones(bits);
                return reach.holds(place) ? std::optional(cell_at(reach, place)) : std::nullopt;
              })
      .value_or(0);
}

Graph::Access IndexedAccess::packed_access(const Reach& reach) const {
  Recorder& recorder = calculator_.recorder();
  Graph::Access access{.width = reach.width(), .first_page = reach.first_byte / Page::kBytes};
  for (const OnPage& on : pages_of(reach))
    access.pages.push_back(map_.page(pages_, on.number).pack(recorder));
  const uint64_t positions = (access.first_page + access.pages.size()) * Page::kBytes / reach.size;
  const uint8_t width = access.position_width = positions <= 1 << 16 ? 16 : 32;
  const uint64_t step = reach.stride / reach.size;
  Datum position = calculator_.resize(reach.index, reach.index_width, width, reach.is_signed);
  if (step != 1) position = calculator_.apply(isa::Op::Mul, width, position, step);
  const uint64_t first =
      reach.is_signed ? isa::as_signed(reach.first_index, reach.index_width) : reach.first_index;
  const uint64_t shift = (reach.first_byte / reach.size - first * step) & isa::all_ones(width);
  if (shift != 0) position = calculator_.apply(isa::Op::Add, width, position, shift);
  access.position = recorder.node_of(position);
  return access;
}

void IndexedAccess::store(const Reach& reach, const Datum& guard, const Datum& value) const {
  if (!reach.is_aligned()) {
    for (const bool high : {false, true})
      store(reach.half(high), guard, half_of(value, reach.size, high, calculator_));
    return;
  }
  if (reach.most_held() > kFewPlaces) return store_in_pages(reach, guard, value);
  for (uint32_t place = 0; place < reach.count; ++place) {
    if (!reach.holds(place)) continue;
    Datum hit = calculator_.compare(isa::Op::Eq, reach.index_width, reach.index, reach.index_at(place));
    if (!(guard == 1)) hit = calculator_.apply(isa::Op::And, 8, guard, hit);
    const Datum old = map_.read(pages_, reach.object, reach.byte_at(place), reach.size, calculator_);
    const Datum chosen =
        calculator_.apply({isa::Op::Csel, reach.width(), {8, reach.width(), reach.width()}}, hit, value, old);
    map_.write(pages_, reach.object, reach.byte_at(place), reach.size, chosen, calculator_);
  }
}

void IndexedAccess::store_in_pages(const Reach& reach, const Datum& guard, const Datum& value) const {
  Recorder& recorder = calculator_.recorder();
  const std::vector<OnPage> pages = pages_of(reach);
  std::vector<Value> stored(pages.size());
  if (recorder.records()) {
    const Datum happens = calculator_.apply(isa::Op::And, 8, guard, reach.inside);
    stored = recorder.graph().store(packed_access(reach), recorder.node_of(happens), recorder.node_of(value));
  }
  const Knowledge known = calculator_.assumptions().knowledge_of(value, reach.width());
  for (size_t at = 0; at < pages.size(); ++at) {
    const OnPage& on = pages[at];
    std::vector<uint32_t> places;
    for (uint32_t place = on.first; place < on.end && !on.is_whole; ++place) {
      if (reach.holds(place)) places.push_back(reach.byte_at(place) % Page::kBytes);
    }
    if (!on.is_whole && places.empty()) continue;
    map_.own(pages_, on.number)
        .store_somewhere(on.is_whole ? nullptr : &places, reach.size, known, stored[at], recorder);
  }
}

}  // namespace lutra::vm
