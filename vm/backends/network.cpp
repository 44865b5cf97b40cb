#include "vm/backends/network.h"

#include <algorithm>

#include "runtime/table_backend.h"

namespace lutra::vm {

Signals Network::read(Backend backend, const Word& word) {
  Signals bits;
  bits.reserve(word.width);
  for (unsigned position = 0; position < word.width; ++position)
    bits.push_back(read_bit(backend, word, position));
  return bits;
}

Signal Network::read_bit(Backend backend, const Word& word, unsigned position) {
  const Bit bit = words_.resolve(word.bits[position]);
  if (is_constant(bit.edge)) return bit.edge;
  if (!circuit_.diagrams.is_composite(bit.edge)) {
    const uint32_t selector = circuit_.diagrams.selector(bit.edge);
    const Signal inverted = bit.edge & 1;
    if (const auto found = by_selector_.find(selector); found != by_selector_.end()) {
      const Variable& held = variable(found->second);
      if (held.entry || (gates[held.gate].backend == backend && !catalogue_[backend].limits().lone_tables))
        return found->second ^ inverted;
    }
    const Circuit::Cut& cut = circuit_.cuts[selector / 2];
    const Bit plain = inverted ? inverse(bit) : bit;
    if (const Circuit::Cut::Fresh* const fresh = cut.fresh())
      return enter({plain, true, fresh->source, fresh->byte, {}, 2 * fresh->digit + selector % 2}) ^ inverted;
    if (cut.is_computed())
      return enter({.bit = plain, .digit = cut.digit, .position = selector % 2}) ^ inverted;
  }
  return enter(
      {.bit = bit, .digit = words_.digit(word, position / 2, circuit_.budget()), .position = position % 2});
}

Signal Network::enter(const Entry& entry) {
  const auto [found, is_new] =
      entered_.try_emplace({entry.fresh, entry.place(), entry.position}, 2 * variables.size());
  if (is_new) variables.push_back({entry});
  return found->second;
}

uint32_t Network::gate_of(Backend backend, const Signals& inputs) {
  const auto [found, is_new] = gates_.try_emplace({backend, inputs}, gates.size());
  if (!is_new) return found->second;
  std::vector<Turned> needs;
  for (const Signal input : inputs) {
    const Variable& needed = variable(input);
    if (!needed.entry) needs.push_back(gates[needed.gate].leaf);
    if (needed.entry && !needed.entry->fresh) needs.push_back(needed.entry->digit);
  }
  gates.push_back({backend, inputs, circuit_.gate(found->second, std::move(needs)), circuit_.line()});
  return found->second;
}

Signal Network::compute(Backend backend, Function function) {
  if (const std::optional<Signal> wire = function.as_signal()) return *wire;
  Signals inputs = variables_in(function.inputs);
  std::ranges::sort(inputs);
  function = function.over(std::move(inputs));
  const Signal inverted = function.normalise();
  const uint32_t gate = gate_of(backend, function.inputs);
  const auto [found, is_new] = computed_.try_emplace({gate, function.values}, 2 * variables.size());
  if (is_new) variables.push_back({{}, gate, std::move(function.values)});
  return found->second ^ inverted;
}

Function Network::definition_of(Signal signal) const {
  if (!is_computed(signal)) return Function::of(signal);
  Function function{gates[variable(signal).gate].inputs, variable(signal).values};
  for (uint16_t& value : function.values) value ^= signal & 1;
  return function;
}

/// The digit is written straight from the inputs of its bits' gates if one table as wide as they are, or as
/// narrow as any, can read them all. Otherwise a table of the two bits joins them.
Turned Network::leave(Backend backend, Signal low, Signal high) {
  constexpr size_t kNarrow = 4;
  std::array<Function, 2> bits = {definition_of(low), definition_of(high)};
  const auto inputs_of_both = [&] {
    Signals inputs = bits[0].inputs;
    inputs.insert(inputs.end(), bits[1].inputs.begin(), bits[1].inputs.end());
    inputs = variables_in(inputs);
    std::ranges::sort(inputs);
    return inputs;
  };
  if (inputs_of_both().size() > std::max({kNarrow, bits[0].inputs.size(), bits[1].inputs.size()}))
    bits = {Function::of(low), Function::of(high)};
  const Signals inputs = inputs_of_both();
  std::vector<uint16_t> values = bits[0].over(inputs).values;
  std::ranges::transform(values, bits[1].over(inputs).values, values.begin(),
                         [](uint16_t x, uint16_t y) { return x | y << 1; });

  const uint32_t gate = gate_of(backend, inputs);
  const auto [found, is_new] = left_.try_emplace({gate, values});
  if (is_new) {
    found->second = circuit_.exit(exits.size(), gates[gate].leaf, catalogue_[backend].limits().exit_noise);
    exits.push_back({gate, std::move(values), found->second});
  }
  return found->second;
}

Word Network::word_of(Backend backend, const Signals& bits) {
  Word word(bits.size());
  for (unsigned digit = 0; digit < word.digits(); ++digit) {
    const std::array<Signal, 2> pair = {bits[2 * digit], bits[2 * digit + 1]};
    const bool leaves = is_computed(pair[0]) || is_computed(pair[1]);
    for (unsigned half = 0; half < 2; ++half) {
      Bit& bit = word.bits[2 * digit + half];
      if (pair[half] > 1) bit = leaves ? Bit{Circuit::kUndefined} : variable(pair[half]).entry->bit;
      if (pair[half] <= 1 || !leaves) bit.edge ^= pair[half] & 1;
    }
    if (!leaves) continue;
    words_.bind(word, digit, {.digit = leave(backend, pair[0], pair[1])});
    word.unrefreshed = true;
    for (unsigned half = 0; half < 2; ++half) {
      const Edge edge = word.bits[2 * digit + half].edge;
      if (!is_constant(edge)) by_selector_.try_emplace(circuit_.diagrams.selector(edge), pair[half]);
    }
  }
  return word;
}

}  // namespace lutra::vm
