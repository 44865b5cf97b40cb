// Instructions and tables on the table backends.
#include "vm/backends/lowering.h"

#include <algorithm>
#include <bit>

#include "isa/arithmetic.h"
#include "isa/instructions.h"
#include "vm/backends/table_emitter.h"

namespace lutra::vm {
namespace {

/// The recipes' limb, and the widest index of their tables.
constexpr unsigned kNibble = 4, kWidestIndex = 8;
constexpr unsigned kFunctionBits = 16;

isa::KnownOperands known_operands(const isa::Signature& signature, const std::vector<Signals>& operands) {
  isa::KnownOperands known;
  for (size_t place = 0; place < known.size(); ++place) {
    if (signature.operands[place] != 0 && variables_in(operands[place]).empty())
      known[place] = assignments(operands[place], {})[0];
  }
  return known;
}

/// A product over limbs of two bits. That of two nibbles has no structure left for splitting to find.
std::optional<isa::Recipe> narrow_product(const isa::Signature& signature, const isa::KnownOperands& known) {
  using enum isa::Op;
  const isa::Op op = signature.op;
  if (isa::family_of(op) != isa::Family::Product) return std::nullopt;
  const unsigned width = signature.operands[0];
  uint64_t dropped = op == Mulm || op == Smulm ? width : 0;
  if (op == Qmul) dropped = signature.operands[2] == 0 ? width / 2 : known[2].value_or(UINT64_MAX);
  if (dropped > width) return std::nullopt;
  const auto bits_of = [&](uint16_t place) {
    return known[place] ? isa::constant_bits(*known[place], width) : isa::source_bits(place, width);
  };
  isa::Circuit circuit(2);
  const isa::Bits product = isa::arithmetic::multiply(circuit, bits_of(0), bits_of(1),
                                                      dropped + signature.width, isa::is_signed(op));
  return circuit.finish(isa::slice(product, dropped));
}

/// The instruction's meaning, for each value of `variables`.
isa::Elements meaning_of(const isa::Signature& signature, const std::vector<Signals>& operands,
                         const Signals& variables) {
  const auto x = assignments(operands[0], variables);
  const auto y = assignments(operands[1], variables);
  const auto z = assignments(operands[2], variables);
  isa::Elements values(x.size());
  isa::evaluate_each(signature, values, {x.data(), y.data(), z.data()});
  return values;
}

/// The bits of `values` from `first` on that one `Function` holds.
std::vector<uint16_t> slice_of(const isa::Elements& values, unsigned first) {
  std::vector<uint16_t> slice(values.size());
  std::ranges::transform(values, slice.begin(), [&](uint64_t value) { return value >> first; });
  return slice;
}

std::vector<uint16_t> values_of(const isa::Table& table) {
  return {table.entries.begin(), table.entries.end()};
}

}  // namespace

Backend NetworkLowering::take(size_t node) {
  node_ = node;
  backend_ = backends_[node];
  quotes_[node].taken = backend_ != Backend::Lhe;
  return backend_;
}

Word NetworkLowering::result(const Signals& bits) {
  for (size_t low = 0; low < bits.size(); low += 2)
    quotes_[node_].digits += bits[low] > 1 || bits[low + 1] > 1;
  return network_.word_of(backend_, bits);
}

std::unique_ptr<GateEmitter> NetworkLowering::emitter(const std::vector<bool>& reached, Plan& plan,
                                                      GateEmitter::Locate locate) const {
  return std::make_unique<TableEmitter>(network_, circuit_, reached, plan, std::move(locate));
}

const Netlist& NetworkLowering::netlist_of(const std::vector<uint16_t>& values, unsigned width) {
  const auto [found, is_new] = netlists_.try_emplace({backend_, width, values});
  if (is_new) found->second = split_table(values, width, catalogue_[backend_]);
  return found->second;
}

double NetworkLowering::seconds_of(const isa::Elements& values, unsigned width) {
  double seconds = 0;
  for (unsigned first = 0; first < width; first += kFunctionBits)
    seconds += netlist_of(slice_of(values, first), std::min(kFunctionBits, width - first)).seconds;
  return seconds;
}

double NetworkLowering::seconds_of(const isa::Recipe& recipe) {
  double seconds = 0;
  for (const isa::Recipe::Step& step : recipe.steps)
    seconds += netlist_of(values_of(*step.table), step.table->output_bits).seconds;
  return seconds;
}

Signals NetworkLowering::table(const Function& function, unsigned width) {
  // Lone tables share work only if they keep the same inputs.
  const Function least = catalogue_[backend_].limits().lone_tables
                             ? function.over(variables_in(function.inputs))
                             : function.reduced();
  if (least.inputs.size() > kWidestIndex) {
    const auto [found, is_new] = trees_.try_emplace({width, least.values});
    if (is_new) found->second = isa::recipe_of(least.values, width, kNibble);
    return follow(found->second, {least.inputs, {}, {}});
  }
  const Netlist& netlist = netlist_of(least.values, width);
  quotes_[node_].seconds += netlist.seconds;
  Signals variables = {0};
  variables.insert(variables.end(), least.inputs.begin(), least.inputs.end());
  const auto translated = [&](Signals signals) {
    for (Signal& signal : signals) signal = variables[signal / 2] ^ (signal & 1);
    return signals;
  };
  for (const Function& step : netlist.steps)
    variables.push_back(network_.compute(backend_, {translated(step.inputs), step.values}));
  return translated(netlist.outputs);
}

Signals NetworkLowering::wide_table(const Signals& inputs, const isa::Elements& values, unsigned width) {
  Signals bits;
  for (unsigned first = 0; first < width; first += kFunctionBits) {
    const Signals slice = table({inputs, slice_of(values, first)}, std::min(kFunctionBits, width - first));
    bits.insert(bits.end(), slice.begin(), slice.end());
  }
  return bits;
}

Signals NetworkLowering::follow(const isa::Recipe& recipe, std::vector<Signals> sources) {
  const auto gather = [&](const std::vector<isa::Wire>& wires) {
    Signals signals;
    signals.reserve(wires.size());
    for (const isa::Wire wire : wires)
      signals.push_back(wire.source == isa::Wire::kConstant ? wire.bit : sources[wire.source][wire.bit]);
    return signals;
  };
  for (const isa::Recipe::Step& step : recipe.steps)
    sources.push_back(table({gather(step.inputs), values_of(*step.table)}, step.table->output_bits));
  return gather(recipe.result);
}

Word NetworkLowering::apply(const isa::Signature& signature, const std::array<Word, 3>& operands) {
  std::vector<Signals> sources;
  Signals all;
  for (const Word& operand : operands) {
    sources.push_back(network_.read(backend_, operand));
    all.insert(all.end(), sources.back().begin(), sources.back().end());
  }
  const Signals variables = variables_in(all);
  const isa::KnownOperands known = known_operands(signature, sources);
  const bool whole = variables.size() <= kNibble || catalogue_[backend_].limits().lone_tables;
  const std::optional<isa::Recipe> product = whole ? std::nullopt : narrow_product(signature, known);

  if (variables.size() <= kWidestIndex) {
    const isa::Elements meaning = meaning_of(signature, sources, variables);
    if (!product || seconds_of(meaning, signature.width) <= seconds_of(*product))
      return result(wide_table(variables, meaning, signature.width));
    return result(follow(*product, std::move(sources)));
  }
  const isa::Recipe recipe = known == isa::KnownOperands{}
                                 ? isa::recipe_of(signature, kNibble)
                                 : isa::specialised_recipe(signature, known, kNibble);
  const bool is_narrower = product && seconds_of(*product) < seconds_of(recipe);
  return result(follow(is_narrower ? *product : recipe, std::move(sources)));
}

Word NetworkLowering::look_up(const isa::Elements& values, const Word& index, unsigned width) {
  return result(
      wide_table(network_.read(backend_, index.slice(0, std::countr_zero(values.size()))), values, width));
}

Signals NetworkLowering::choose(Signal condition, const Signals& one, const Signals& zero) {
  Signals chosen;
  chosen.reserve(one.size());
  for (size_t bit = 0; bit < one.size(); ++bit)
    chosen.push_back(table(Function::choice(condition, one[bit], zero[bit]), 1)[0]);
  return chosen;
}

Signal NetworkLowering::any(const Word& word) {
  Function function{network_.read(backend_, word), std::vector<uint16_t>(size_t{1} << word.width, 1)};
  function.values[0] = 0;
  return table(function, 1)[0];
}

}  // namespace lutra::vm
