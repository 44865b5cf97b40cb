#include "isa/circuit.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <unordered_map>

namespace lutra::isa {
namespace {

Bit plain(Bit bit) { return {bit.source, bit.position}; }

Bits distinct_wires(const std::vector<Bits>& fields) {
  Bits wires;
  for (const Bits& field : fields) {
    for (const Bit bit : field) {
      if (!bit.is_constant() && std::ranges::find(wires, plain(bit)) == wires.end())
        wires.push_back(plain(bit));
    }
  }
  return wires;
}

/// For each field, the positions at which `wanted` holds.
template <class Predicate>
std::vector<uint64_t> masks_of(const std::vector<Bits>& fields, const Predicate& wanted) {
  std::vector<uint64_t> masks(fields.size());
  for (size_t field = 0; field < fields.size(); ++field) {
    for (size_t i = 0; i < fields[field].size(); ++i) masks[field] |= uint64_t{wanted(fields[field][i])} << i;
  }
  return masks;
}

/// Walks the assignments in Gray code, so that each differs from the last by one wire.
Truth tabulated(const std::vector<Bits>& fields, const Circuit::Formula& formula) {
  Truth truth{distinct_wires(fields)};
  std::vector<std::vector<uint64_t>> flips;
  for (const Bit wire : truth.inputs)
    flips.push_back(masks_of(fields, [&](Bit bit) { return plain(bit) == wire; }));
  std::vector<uint64_t> values = masks_of(fields, [](Bit bit) { return bit.is_inverted; });
  truth.values.resize(size_t{1} << truth.inputs.size());
  truth.values[0] = formula(values);
  for (size_t count = 1; count < truth.values.size(); ++count) {
    const std::vector<uint64_t>& flip = flips[std::countr_zero(count)];
    for (size_t field = 0; field < values.size(); ++field) values[field] ^= flip[field];
    truth.values[count ^ count >> 1] = formula(values);
  }
  return truth;
}

/// The constant or the input that an output bit always equals, if there is one.
std::optional<Bit> as_wiring(const Truth& truth, unsigned output) {
  const auto always = [&](const auto& expected) {
    for (size_t index = 0; index < truth.values.size(); ++index) {
      if ((truth.values[index] >> output & 1) != (expected(index) & 1)) return false;
    }
    return true;
  };
  const unsigned first = truth.values[0] >> output;
  if (always([&](size_t) { return first; })) return constant_bits(first, 1)[0];
  for (size_t input = 0; input < truth.inputs.size(); ++input) {
    if (always([&](size_t index) { return index >> input; })) return truth.inputs[input];
  }
  return std::nullopt;
}

/// The fields, with each wire replaced by its place in `wires`.
std::vector<Bits> pattern_of(std::vector<Bits> fields, const Bits& wires) {
  for (Bits& field : fields) {
    for (Bit& bit : field) {
      if (bit.is_constant()) continue;
      bit = {0, static_cast<uint8_t>(std::ranges::find(wires, plain(bit)) - wires.begin()), bit.is_inverted};
    }
  }
  return fields;
}

/// The wires that a pattern's bits stand for.
Bits wires_at(const Bits& places, const Bits& wires) {
  Bits bits;
  for (const Bit place : places) bits.push_back(wires[place.position]);
  return bits;
}

void mark_needed(const Bits& bits, std::vector<uint64_t>& needed) {
  for (const Bit bit : bits) {
    if (!bit.is_constant()) needed[bit.source] |= uint64_t{1} << bit.position;
  }
}

std::shared_ptr<const Table> shared_by_content(Table table) {
  static std::mutex mutex;
  static std::unordered_multimap<size_t, std::weak_ptr<const Table>> known;
  static size_t sweep_at = 1024;
  const size_t hash = fingerprint_of(table);
  const std::lock_guard lock(mutex);
  for (auto [entry, end] = known.equal_range(hash); entry != end; ++entry) {
    auto twin = entry->second.lock();
    if (twin && twin->entries == table.entries) return twin;
  }
  if (known.size() >= sweep_at) {
    std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = 2 * known.size() + 1024;
  }
  auto shared = std::make_shared<const Table>(std::move(table));
  known.emplace(hash, shared);
  return shared;
}

}  // namespace

size_t fingerprint_of(const Table& table) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(table.entries.data()), table.entries.size()});
}

Bits constant_bits(uint64_t value, size_t width) {
  Bits bits(width);
  for (size_t i = 0; i < std::min<size_t>(width, 64); ++i) bits[i].is_inverted = (value >> i & 1) != 0;
  return bits;
}

Bits source_bits(uint16_t source, size_t width) {
  Bits bits(width);
  for (size_t i = 0; i < width; ++i) bits[i] = {source, static_cast<uint8_t>(i)};
  return bits;
}

Bits slice(const Bits& bits, size_t first, size_t count) {
  const Bit* const start = bits.data() + std::min(first, bits.size());
  return {start, start + std::min<size_t>(count, bits.data() + bits.size() - start)};
}

Bits joined(Bits low, const Bits& high) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

Bits resized(Bits bits, size_t width, Bit fill) {
  bits.resize(width, fill);
  return bits;
}

Bits inverted(Bits bits) {
  for (Bit& bit : bits) bit = ~bit;
  return bits;
}

void Truth::drop_unused_inputs() {
  for (size_t input = inputs.size(); input-- > 0;) {
    const size_t stride = size_t{1} << input;
    size_t index = 0;
    while (index < values.size() && values[index] == values[index ^ stride]) ++index;
    if (index < values.size()) continue;
    for (index = 0; index < values.size() / 2; ++index) values[index] = values[index + (index & -stride)];
    values.resize(values.size() / 2);
    inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(input));
  }
}

bool Circuit::fits(const std::vector<Bits>& fields) const {
  return distinct_wires(fields).size() <= 2 * limb_;
}

Bits Circuit::look_up(std::string_view name, const std::vector<Bits>& fields, size_t width,
                      const Formula& formula) {
  const Bits wires = distinct_wires(fields);
  const auto [entry, is_new] = known_.try_emplace({std::string(name), width, pattern_of(fields, wires)});
  if (is_new) entry->second = limbs_of(name, std::get<2>(entry->first), width, formula);
  return connect(entry->second, wires);
}

Bits Circuit::look_up_once(std::string_view name, const std::vector<Bits>& fields, size_t width,
                           const Formula& formula) {
  const Bits wires = distinct_wires(fields);
  return connect(limbs_of(name, pattern_of(fields, wires), width, formula), wires);
}

std::vector<Circuit::Limb> Circuit::limbs_of(std::string_view name, const std::vector<Bits>& pattern,
                                             size_t width, const Formula& formula) const {
  if (!fits(pattern)) throw std::logic_error("a recipe's table has too many inputs");
  const Truth whole = tabulated(pattern, formula);
  std::vector<Limb> limbs;
  for (size_t first = 0; first < width; first += limb_) {
    Truth part = whole;
    for (uint16_t& value : part.values) value >>= first;
    limbs.push_back(limb_of(name, std::move(part), std::min<size_t>(limb_, width - first)));
  }
  return limbs;
}

Circuit::Limb Circuit::limb_of(std::string_view name, Truth truth, size_t width) {
  Limb limb;
  unsigned mask = 0;
  for (unsigned output = 0; output < width; ++output) {
    const std::optional<Bit> wire = as_wiring(truth, output);
    limb.result.push_back(wire.value_or(Bit{1, static_cast<uint8_t>(std::popcount(mask))}));
    if (!wire) mask |= 1U << output;
  }
  if (mask != 0) limb.step = restricted(name, std::move(truth), mask);
  return limb;
}

/// Keeps the output bits in `mask`, packed downwards, and only the inputs that they depend on.
Circuit::Step Circuit::restricted(std::string_view name, Truth truth, unsigned mask) {
  std::array<uint16_t, 256> packed{};
  for (unsigned value = 0; value < packed.size(); ++value) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((mask >> bit & 1) != 0) packed[value] = packed[value] << 1 | (value >> bit & 1);
    }
  }
  for (uint16_t& value : truth.values) value = packed[value & 0xff];
  truth.drop_unused_inputs();
  return {shared_by_content({std::string(name),
                             static_cast<unsigned>(truth.inputs.size()),
                             static_cast<unsigned>(std::popcount(mask)),
                             {truth.values.begin(), truth.values.end()}}),
          truth.inputs};
}

Bits Circuit::connect(const std::vector<Limb>& limbs, const Bits& wires) {
  Bits result;
  for (const Limb& limb : limbs) {
    uint16_t source = 0;
    if (limb.step.table) {
      const auto [entry, is_new] = sources_.emplace(Step{limb.step.table, wires_at(limb.step.inputs, wires)},
                                                    Wire::kFirstStep + steps_.size());
      if (is_new) steps_.push_back(entry->first);
      source = entry->second;
    }
    for (const Bit bit : limb.result)
      result.push_back(bit.is_constant() ? bit
                       : bit.source == 0 ? wires[bit.position]
                                         : Bit{source, bit.position});
  }
  return result;
}

Bits Circuit::without_inversions(const Bits& bits) {
  Bits result;
  for (size_t first = 0; first < bits.size(); first += limb_) {
    const Bits part = slice(bits, first, limb_);
    result = joined(result, look_up("not", {part}, part.size(), [](auto fields) { return fields[0]; }));
  }
  return result;
}

/// Each step, cut down to the bits that something needs. `needed` has those bits by source.
std::vector<Circuit::Step> Circuit::needed_steps(std::vector<uint64_t>& needed) const {
  std::vector<Step> steps(steps_.size());
  std::map<std::pair<const Table*, unsigned>, Step> cuts;
  for (size_t step = steps_.size(); step-- > 0;) {
    const Table& table = *steps_[step].table;
    const auto mask = static_cast<unsigned>(needed[Wire::kFirstStep + step]);
    if (mask == 0) continue;
    steps[step] = steps_[step];
    if (mask != all_ones(table.output_bits)) {
      Step& cut = cuts[{&table, mask}];
      if (!cut.table)
        cut = restricted(table.name,
                         {source_bits(0, table.input_bits), {table.entries.begin(), table.entries.end()}},
                         mask);
      steps[step] = {cut.table, wires_at(cut.inputs, steps_[step].inputs)};
    }
    mark_needed(steps[step].inputs, needed);
  }
  return steps;
}

Recipe Circuit::finish(const Bits& result) {
  const Bits outputs = without_inversions(result);
  std::vector<uint64_t> needed(Wire::kFirstStep + steps_.size());
  std::fill_n(needed.begin(), Wire::kFirstStep, UINT64_MAX);
  mark_needed(outputs, needed);
  std::vector<uint16_t> renumbered = {0, 1, 2};  // By source: its number once dead steps are gone.
  const auto wires_of = [&](const Bits& bits) {
    std::vector<Wire> wires;
    for (const Bit bit : bits) {
      if (bit.is_constant()) {
        wires.push_back({Wire::kConstant, bit.is_inverted});
      } else {
        const uint64_t below = needed[bit.source] & all_ones(bit.position);
        wires.push_back({renumbered[bit.source], static_cast<uint8_t>(std::popcount(below))});
      }
    }
    return wires;
  };
  Recipe recipe;
  for (const Step& step : needed_steps(needed)) {
    renumbered.push_back(Wire::kFirstStep + recipe.steps.size());
    if (step.table) recipe.steps.push_back({step.table, wires_of(step.inputs)});
  }
  recipe.result = wires_of(outputs);
  return recipe;
}

}  // namespace lutra::isa
