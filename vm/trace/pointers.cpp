#include "vm/trace/pointers.h"

#include <algorithm>
#include <bit>

#include "isa/address.h"
#include "vm/trace/pointees.h"

namespace lutra::vm {
namespace {

constexpr uint8_t kWide = isa::kAddressWidth;

/// Modulo 2^64, by Newton's method: an odd number is its own inverse to three bits, and each step doubles
/// them.
uint64_t inverse_of(uint64_t odd) {
  uint64_t inverse = odd;
  while (odd * inverse != 1) inverse *= 2 - odd * inverse;
  return inverse;
}

}  // namespace

std::optional<Pointees> Pointers::pointees(const Datum& address) const {
  return pointees_of(calculator_.assumptions().knowledge_of(address, kWide));
}

/// Those that the address's facts allow.
std::vector<uint32_t> Pointers::living_objects(const Datum& address) const {
  const Facts facts = calculator_.facts_of(address, kWide);
  std::vector<uint32_t> objects;
  const auto consider = [&](uint32_t object) {
    const uint64_t start = isa::start_of_object(object);
    if (start + isa::kLowestOffset <= facts.highest && facts.lowest <= start + isa::kHighestOffset)
      objects.push_back(object);
  };
  for (uint32_t object = 1; object <= map_.variables(); ++object) consider(object);
  for (const uint64_t object : memory_.living.indexes()) consider(object);
  return objects;
}

Pointers::Parts Pointers::parts_of(const Datum& address, const std::optional<Pointees>& listed) const {
  using enum isa::Op;
  if (listed && listed->objects.size() == 1)
    return {listed->objects[0],
            calculator_.apply(Sub, kWide, address, isa::start_of_object(listed->objects[0]))};
  const Datum low = calculator_.resize(address, kWide, 32);
  const bool may_be_negative = calculator_.facts_of(low, 32).signed_lowest < 0;
  const Datum rounded = calculator_.apply(Add, kWide, address, may_be_negative ? -isa::kLowestOffset : 0);
  return {calculator_.apply({Hi, 32, {kWide}}, rounded), calculator_.resize(low, 32, kWide, true)};
}

Datum Pointers::advance(const Datum& address, const Datum& bytes) const {
  using enum isa::Op;
  const Datum step = calculator_.resolved(bytes);
  if (const Datum known = calculator_.resolved(address); !known.is_secret() && !step.is_secret())
    return isa::advance(known.bits(), step.bits());
  if (step == 0) return address;
  std::optional<Pointees> listed = pointees(address);
  const Parts parts = parts_of(address, listed);
  const Datum aim = calculator_.apply(Add, kWide, parts.offset, step);
  const Datum offset = calculator_.apply(Smin, kWide, calculator_.apply(Smax, kWide, aim, isa::kLowestOffset),
                                         isa::kHighestOffset);
  Datum result = offset == aim
                     ? calculator_.apply(Add, kWide, address, step)
                     : calculator_.apply(Add, kWide,
                                         calculator_.apply({Pack, kWide, {32, 32}}, parts.number, 0), offset);
  if (!result.is_secret() || !listed) return result;

  if (step.is_secret()) listed->addresses.clear();
  for (uint64_t& each : listed->addresses) each = isa::advance(each, step.bits());
  Recorder& recorder = calculator_.recorder();
  const Secret& secret = result.secret();
  return recorder.make(
      kWide, {calculator_.facts_of(result, kWide), std::make_shared<const Pointees>(std::move(*listed))},
      recorder.has_node(result) ? std::optional(recorder.node_of(result)) : std::nullopt,
      offset == aim ? secret.origin : StoppedShort{aim});
}

Datum Pointers::may_use(uint32_t object, bool writes) const {
  return writes && map_[object].kind == MemoryMap::Region::Kind::ReadOnly ? Datum(0)
                                                                          : map_.is_living(memory_, object);
}

/// `aim` is `offset` wherever either lies in the object. It may show an index, which spares computing the
/// offset.
Reach Pointers::reach_at(uint32_t object, uint8_t size, const Datum& aim, const Datum& offset) const {
  using enum isa::Op;
  Indexing indexing{aim, kWide, true};
  if (const auto* linear = origin_of<Linear>(aim)) {
    if (const auto wrap = common_wrap(calculator_.assumptions().span_of(*linear), kWide, true))
      indexing = {linear->root, linear->root.secret().width, linear->is_signed, linear->offset - *wrap,
                  linear->scale};
  }
  Reach reach = reach_of(object, map_[object].bytes, size, indexing, calculator_);
  Recorder& recorder = calculator_.recorder();
  if (!recorder.records() || (recorder.has_node(reach.index) && recorder.has_node(reach.inside)))
    return reach;

  // The index was left behind in an earlier window, so its node is made again from the offset's.
  Graph& graph = recorder.graph();
  const auto apply = [&](isa::Op op, Value x, uint64_t y) {
    return graph.apply({op, kWide, {kWide, kWide}}, x, graph.constant(y));
  };
  const Value past_first = apply(Sub, recorder.node_of(offset), reach.first_byte);
  const int twos = std::countr_zero(reach.stride);
  const Value place = apply(Mul, apply(Shr, past_first, twos), inverse_of(reach.stride >> twos));
  Value index = apply(Add, place, reach.first_index);
  if (reach.index_width < kWide) index = graph.apply({Trunc, reach.index_width, {kWide}}, index);
  if (reach.index.is_secret()) reach.index = recorder.with_node(reach.index, index);
  if (!reach.inside.is_secret()) return reach;
  const Value last = graph.constant(reach.byte_at(reach.count - 1) - reach.first_byte);
  reach.inside = recorder.with_node(reach.inside, graph.apply({Lte, 8, {kWide, kWide}}, past_first, last));
  return reach;
}

Pointers::Access Pointers::locate(const Datum& address, const Datum& bytes, uint8_t size, bool writes) const {
  using enum isa::Op;
  const std::optional<Pointees> listed = pointees(address);
  Access access;
  bool always_works = listed.has_value();
  const auto add = [&](uint32_t object, const Datum& hit, const Datum& aim, const Datum& offset) {
    if (hit == 0) return;
    Reach reach = reach_at(object, size, aim, offset);
    const Datum works = both(may_use(object, writes), reach.inside);
    always_works = always_works && works == 1;
    access.is_valid = either(access.is_valid, both(hit, works));
    if (!(works == 0)) access.targets.push_back({std::move(reach), hit});
  };
  if (listed && !listed->addresses.empty()) {
    for (const uint64_t each : listed->addresses) {
      const Datum offset = calculator_.apply(Add, kWide, isa::offset_of(each), bytes);
      add(isa::object_of(each),
          listed->addresses.size() == 1 ? 1 : calculator_.compare(Eq, kWide, address, each), offset, offset);
    }
  } else {
    const Parts parts = parts_of(address, listed);
    const Datum offset = calculator_.apply(Add, kWide, parts.offset, bytes);
    // From where an address has stopped short, or would have gone, only a long step leads back into its
    // object.
    const auto* stopped = origin_of<StoppedShort>(address);
    const auto [first, last] = interval_of(calculator_.facts_of(bytes, kWide), true);
    const bool is_short = std::max(-first, last) < isa::kHighestOffset - isa::kMaxVariableBytes;
    const Datum aim =
        stopped != nullptr && is_short ? calculator_.apply(Add, kWide, stopped->offset, bytes) : offset;
    for (const uint32_t object : listed ? listed->objects : living_objects(address))
      add(object, calculator_.compare(Eq, 32, parts.number, object), aim, offset);
  }
  if (always_works && !access.targets.empty()) access.is_valid = 1;
  if (always_works && !listed->addresses.empty() && !bytes.is_secret())
    access.listed_address = address, access.bytes = bytes.bits();
  return access;
}

std::optional<uint32_t> Pointers::unset_in(const Access& access) const {
  for (const Target& target : access.targets) {
    if (const auto unset = IndexedAccess(map_, memory_.pages, calculator_).summary(target.reach).unset)
      return unset;
  }
  return std::nullopt;
}

Datum Pointers::load(const Access& access, uint8_t width) const {
  Recorder& recorder = calculator_.recorder();
  const Datum& address = access.listed_address;
  const bool may_recall = address.is_secret() && calculator_.records() && access.targets.size() > 1;
  std::vector<std::pair<uint64_t, Value>> cells;
  std::optional<Datum> value;
  for (const auto& [reach, hit] : access.targets) {
    const Datum found = IndexedAccess(map_, memory_.pages, calculator_).load(reach, false);
    value = value ? calculator_.select(hit, width, found, *value) : found;
    if (may_recall)
      cells.emplace_back(isa::start_of_object(reach.object) + reach.first_byte - access.bytes,
                         recorder.node_of(found));
  }
  if (!may_recall || !value->is_secret() || value->is_unset()) return value.value_or(0);
  const auto cell_at = [&](uint64_t each) {
    const auto found = std::ranges::find(cells, each, [](const auto& cell) { return cell.first; });
    return found == cells.end() ? 0 : found->second;
  };
  const EarlierLoads::Load load{{0, width, access.bytes, 0},          width, recorder.node_of(address),
                                calculator_.facts_of(address, kWide), cells, true};
  return recorder.with_node(
      *value, map_.loads.find(recorder.graph(), load, cell_at, [&] { return recorder.node_of(*value); }));
}

void Pointers::store(const Access& access, const Datum& value) const {
  for (const auto& [reach, hit] : access.targets) {
    const Datum guard = access.targets.size() == 1 ? 1 : hit;
    if (reach.count == 1 && guard == 1) {
      map_.write(memory_.pages, reach.object, reach.first_byte, reach.size, value, calculator_);
    } else {
      IndexedAccess(map_, memory_.pages, calculator_).store(reach, guard, value);
    }
  }
}

std::vector<Pointers::Start> Pointers::starts_at(const Datum& address, MemoryMap::Region::Kind kind) const {
  const std::optional<Pointees> listed = pointees(address);
  std::vector<Start> starts;
  const std::vector<uint32_t> living = listed ? std::vector<uint32_t>() : living_objects(address);
  for (const uint32_t object : listed ? listed->objects : living) {
    if (map_[object].kind == kind)
      starts.push_back(
          {object, calculator_.compare(isa::Op::Eq, kWide, address, isa::start_of_object(object))});
  }
  return starts;
}

Datum Pointers::release(const Datum& address, MemoryMap::Region::Kind kind) const {
  Datum did = calculator_.compare(isa::Op::Eq, kWide, address, 0);
  for (const auto& [object, hit] : starts_at(address, kind)) {
    const Datum living = memory_.living[object];
    did = either(did, both(hit, living));
    const Datum stays = both(living, negated(hit));
    if (stays == 0) {
      map_.release(memory_, object);
    } else {
      memory_.living.own(object) = stays;
    }
  }
  return did;
}

Datum Pointers::size_at(const Datum& address) const {
  Datum bytes = 0;
  for (const auto& [object, hit] : starts_at(address, MemoryMap::Region::Kind::Heap))
    bytes = calculator_.select(both(hit, memory_.living[object]), kWide, map_[object].bytes, bytes);
  return bytes;
}

}  // namespace lutra::vm
