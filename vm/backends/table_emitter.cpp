#include "vm/backends/table_emitter.h"

#include <algorithm>

#include "runtime/lhe/bundle.h"
#include "vm/hash.h"

namespace lutra::vm {
namespace {

/// More results than this go to several steps, which threads can share.
constexpr size_t kMostResults = 16;

void append_limbs(std::vector<Signals>& limbs, const Signals& bits, size_t width) {
  for (size_t first = 0; first < bits.size(); first += width)
    limbs.emplace_back(bits.data() + first, bits.data() + std::min(bits.size(), first + width));
}

}  // namespace

TableEmitter::TableEmitter(const Network& network, const Circuit& circuit, const std::vector<bool>& reached,
                           Plan& plan, Locate locate)
    : network_(network),
      circuit_(circuit),
      plan_(plan),
      locate_(std::move(locate)),
      orders_(network.gates.size()),
      readers_(network.variables.size()),
      limb_slots_(network.variables.size()),
      exit_slots_(network.exits.size()) {
  for (uint32_t exit = 0; exit < network.exits.size(); ++exit) {
    if (reached[network.exits[exit].leaf.index]) orders_[network.exits[exit].gate].exits.push_back(exit);
  }
  for (uint32_t gate = network.gates.size(); gate-- > 0;) settle_order(gate);
}

/// All of the gate's readers are known by now.
void TableEmitter::settle_order(uint32_t gate) {
  Order& order = orders_[gate];
  std::ranges::sort(order.bits);
  std::map<std::vector<uint32_t>, Signals> by_readers;
  for (const Signal bit : order.bits) by_readers[readers_[bit / 2]].push_back(bit);
  const unsigned limb_bits = plan_.catalogue[network_.gates[gate].backend].limits().limb_bits;
  for (const auto& [readers, bits] : by_readers) append_limbs(order.limbs, bits, limb_bits);

  for (const Result& result : results_of(gate)) {
    const Signals used = result.function.reduced().inputs;
    order.inputs.insert(order.inputs.end(), used.begin(), used.end());
  }
  order.inputs = variables_in(order.inputs);
  std::ranges::sort(order.inputs);
  for (const Signal input : order.inputs) {
    const Network::Variable& variable = network_.variable(input);
    if (variable.entry) continue;
    if (readers_[input / 2].empty()) orders_[variable.gate].bits.push_back(input);
    readers_[input / 2].push_back(gate);
  }
}

std::vector<TableEmitter::Result> TableEmitter::results_of(uint32_t gate) {
  const Signals& inputs = network_.gates[gate].inputs;
  std::vector<Result> results;
  for (const Signals& limb : orders_[gate].limbs) {
    std::vector<uint16_t> values(size_t{1} << inputs.size());
    for (size_t bit = 0; bit < limb.size(); ++bit) {
      for (size_t index = 0; index < values.size(); ++index)
        values[index] |= network_.variable(limb[bit]).values[index] << bit;
    }
    results.push_back(
        {{inputs, std::move(values)}, static_cast<unsigned>(limb.size()), false, &limb_slots_[limb[0] / 2]});
  }
  for (const uint32_t exit : orders_[gate].exits) {
    const std::vector<uint16_t>& values = network_.exits[exit].values;
    results.push_back({{inputs, values}, std::ranges::max(values) > 1 ? 2U : 1U, true, &exit_slots_[exit]});
  }
  return results;
}

/// The widest first.
std::vector<Signals> TableEmitter::input_limbs(uint32_t gate) const {
  std::vector<Signals> limbs;
  Signals entering;
  for (const Signal input : orders_[gate].inputs) {
    const Network::Variable& variable = network_.variable(input);
    if (variable.entry) {
      entering.push_back(input);
      continue;
    }
    for (const Signals& limb : orders_[variable.gate].limbs) {
      if (limb[0] == input) limbs.push_back(limb);
    }
  }
  append_limbs(limbs, entering, plan_.catalogue[network_.gates[gate].backend].limits().limb_bits);
  std::ranges::sort(limbs, {}, [](const Signals& limb) { return std::pair(-std::ssize(limb), limb[0]); });
  return limbs;
}

void TableEmitter::emit_gate(uint32_t gate) {
  const std::vector<Result> results = results_of(gate);
  const std::vector<Signals> limbs = input_limbs(gate);
  const bool alone = plan_.catalogue[network_.gates[gate].backend].limits().batch == 1;
  const size_t share = alone ? kMostResults : results.size();
  for (size_t first = 0; first < results.size(); first += share)
    emit_table(network_.gates[gate], limbs,
               std::span(results).subspan(first, std::min(share, results.size() - first)));
}

void TableEmitter::emit_table(const Network::Gate& gate, const std::vector<Signals>& limbs,
                              std::span<const Result> results) {
  runtime::LimbTable table;
  Signals index;
  for (const Signals& limb : limbs) {
    table.inputs.push_back(limb.size());
    index.insert(index.end(), limb.begin(), limb.end());
  }
  for (const Result& result : results) {
    const std::vector<uint16_t> values = result.function.over(index).values;
    table.outputs.push_back({result.bits, result.digit, {values.begin(), values.end()}});
  }

  step::Enter enter{gate.backend, number_of(std::move(table))};
  std::vector<Turned> operands;
  for (const Signals& limb : limbs) {
    operands.push_back(network_.variable(limb[0]).entry ? emit_entry(enter, limb, gate.line)
                                                        : Turned{limb_slots_[limb[0] / 2]});
    enter.shift += limb.size();
  }
  uint32_t slot = plan_.add(step::Table{enter.backend, enter.table}, operands, gate.line).index;
  for (const Result& result : results) *result.slot = slot++;
}

Turned TableEmitter::emit_entry(step::Enter enter, const Signals& limb, uint32_t line) {
  std::vector<Turned> bits;
  for (const Signal bit : limb) {
    const Network::Entry& entry = *network_.variable(bit).entry;
    enter.from_blocks |= entry.fresh << bits.size();
    bits.push_back(emit_levels(entry, line));
  }
  return plan_.add(enter, bits, line);
}

/// A leaf that starts with the bit's levels.
Turned TableEmitter::emit_levels(const Network::Entry& entry, uint32_t line) {
  const auto [found, is_new] = levels_.try_emplace({entry.fresh, entry.place()});
  if (is_new && entry.fresh) {
    found->second = plan_.add(step::Block{entry.source, entry.byte}, {}, line);
  } else if (is_new) {
    const auto noise = static_cast<float>(circuit_.noise(entry.digit) * circuit_.unit());
    found->second = plan_.add(step::Lift{noise}, std::array{locate_(entry.digit)}, line);
  }
  const int coefficient =
      entry.fresh ? runtime::lhe::kBlockBytes * entry.position : kDegree / 2 * (1 - entry.position);
  return turned(found->second, -coefficient);
}

uint32_t TableEmitter::number_of(runtime::LimbTable table) {
  uint64_t hash = table.inputs.size();
  for (const runtime::LimbTable::Output& output : table.outputs) {
    for (const uint8_t entry : output.entries) hash = mix(hash, entry);
  }
  for (auto [at, end] = tables_by_hash_.equal_range(hash); at != end; ++at) {
    if (*plan_.tables[at->second] == table) return at->second;
  }
  plan_.tables.push_back(std::make_shared<const runtime::LimbTable>(std::move(table)));
  return tables_by_hash_.emplace(hash, plan_.tables.size() - 1)->second;
}

}  // namespace lutra::vm
