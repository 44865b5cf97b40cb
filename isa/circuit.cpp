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
std::vector<unsigned> masks_of(const std::vector<Bits>& fields, const Predicate& wanted) {
  std::vector<unsigned> masks(fields.size());
  for (size_t field = 0; field < fields.size(); ++field) {
    for (size_t i = 0; i < fields[field].size(); ++i)
      masks[field] |= (wanted(fields[field][i]) ? 1U : 0U) << i;
  }
  return masks;
}

/// Walks the assignments in Gray code, so that each differs from the last by one wire.
Truth tabulated(const std::vector<Bits>& fields, const Circuit::Formula& formula) {
  Truth truth{distinct_wires(fields)};
  std::vector<std::vector<unsigned>> flips;
  for (const Bit wire : truth.inputs)
    flips.push_back(masks_of(fields, [&](Bit bit) { return plain(bit) == wire; }));
  std::vector<unsigned> values = masks_of(fields, [](Bit bit) { return bit.is_inverted; });
  truth.values.resize(size_t{1} << truth.inputs.size());
  truth.values[0] = formula(values);
  for (size_t count = 1; count < truth.values.size(); ++count) {
    const std::vector<unsigned>& flip = flips[std::countr_zero(count)];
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

/// Keeps the output bits in `mask`, packed downwards, and only the inputs that they depend on.
Truth restricted(Truth truth, unsigned mask) {
  std::array<uint16_t, 256> packed{};
  for (unsigned value = 0; value < packed.size(); ++value) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((mask >> bit & 1) != 0) packed[value] = packed[value] << 1 | (value >> bit & 1);
    }
  }
  for (uint16_t& value : truth.values) value = packed[value & 0xff];
  truth.drop_unused_inputs();
  return truth;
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

Bits constant_bits(unsigned value, size_t width) {
  Bits bits(width);
  for (size_t i = 0; i < width; ++i) bits[i].is_inverted = (value >> i & 1) != 0;
  return bits;
}

Bits source_bits(uint16_t source, size_t width) {
  Bits bits(width);
  for (size_t i = 0; i < width; ++i) bits[i] = {source, static_cast<uint8_t>(i)};
  return bits;
}

Bits slice(const Bits& bits, size_t first, size_t count) {
  return {bits.data() + std::min(first, bits.size()), bits.data() + std::min(first + count, bits.size())};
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
  if (!fits(fields)) throw std::logic_error("a recipe's table has too many inputs");
  const Truth whole = tabulated(fields, formula);
  Bits result;
  for (size_t first = 0; first < width; first += limb_) {
    Truth part = whole;
    for (uint16_t& value : part.values) value >>= first;
    result = joined(result, add_step(name, std::move(part), std::min<size_t>(limb_, width - first)));
  }
  return result;
}

Bits Circuit::add_step(std::string_view name, Truth truth, size_t width) {
  Bits result(width);
  std::vector<unsigned> computed;
  unsigned mask = 0;
  for (unsigned output = 0; output < width; ++output) {
    if (const std::optional<Bit> wire = as_wiring(truth, output)) {
      result[output] = *wire;
    } else {
      computed.push_back(output);
      mask |= 1U << output;
    }
  }
  if (computed.empty()) return result;
  const auto [entry, is_new] =
      sources_.emplace(restricted(std::move(truth), mask), Wire::kFirstStep + steps_.size());
  if (is_new) steps_.push_back({std::string(name), &entry->first});
  for (size_t i = 0; i < computed.size(); ++i) result[computed[i]] = {entry->second, static_cast<uint8_t>(i)};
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

Recipe Circuit::finish(const Bits& result) {
  const Bits outputs = without_inversions(result);
  // By source: the bits that something needs, and the source's number once dead steps are gone.
  std::vector<unsigned> needed(Wire::kFirstStep + steps_.size());
  std::vector<uint16_t> renumbered = {0, 1, 2};
  const auto need = [&](const Bits& bits) {
    for (const Bit bit : bits) {
      if (!bit.is_constant()) needed[bit.source] |= 1U << bit.position;
    }
  };
  const auto wires_of = [&](const Bits& bits) {
    std::vector<Wire> wires;
    for (const Bit bit : bits) {
      const unsigned below = (1U << bit.position) - 1;
      if (bit.is_constant()) {
        wires.push_back({Wire::kConstant, bit.is_inverted});
      } else {
        wires.push_back(
            {renumbered[bit.source], static_cast<uint8_t>(std::popcount(needed[bit.source] & below))});
      }
    }
    return wires;
  };
  std::fill_n(needed.begin(), Wire::kFirstStep, ~0U);
  need(outputs);
  std::vector<Truth> truths(steps_.size());
  for (size_t step = steps_.size(); step-- > 0;) {
    truths[step] = restricted(*steps_[step].truth, needed[Wire::kFirstStep + step]);
    need(truths[step].inputs);
  }
  Recipe recipe;
  for (size_t step = 0; step < steps_.size(); ++step) {
    renumbered.push_back(Wire::kFirstStep + recipe.steps.size());
    const Truth& truth = truths[step];
    const unsigned width = std::popcount(needed[Wire::kFirstStep + step]);
    if (width == 0) continue;
    Table table{steps_[step].name,
                static_cast<unsigned>(truth.inputs.size()),
                width,
                {truth.values.begin(), truth.values.end()}};
    recipe.steps.push_back({shared_by_content(std::move(table)), wires_of(truth.inputs)});
  }
  recipe.result = wires_of(outputs);
  return recipe;
}

}  // namespace lutra::isa
