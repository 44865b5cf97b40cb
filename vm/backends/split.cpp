#include "vm/backends/split.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

namespace lutra::vm {
namespace {

/// A choice between two bits must fit one table; and no backend is quicker on narrower ones.
constexpr unsigned kNarrowest = 4;

/// The values within `mask` in rising order, which end by wrapping round to 0.
constexpr unsigned next_within(unsigned value, unsigned mask) { return (value - mask) & mask; }

Signals picked(const Signals& signals, unsigned mask) {
  Signals result;
  for (size_t position = 0; position < signals.size(); ++position) {
    if (mask >> position & 1) result.push_back(signals[position]);
  }
  return result;
}

/// The distinct functions of its other inputs that the inputs in `mask` leave of a function.
struct Columns {
  Columns(const Function& function, unsigned bound) : mask(bound) {
    const unsigned rest = (function.values.size() - 1) & ~mask;
    unsigned fixed = 0;
    do {
      uint64_t column = 0;
      unsigned free = 0;
      for (unsigned row = 0; row == 0 || free != 0; ++row, free = next_within(free, rest))
        column |= uint64_t{function.values[fixed | free]} << row;
      const auto found = std::ranges::find(distinct, column);
      numbers.push_back(found - distinct.begin());
      if (found == distinct.end()) distinct.push_back(column);
    } while ((fixed = next_within(fixed, mask)) != 0);
  }

  unsigned code_bits() const { return std::bit_width(distinct.size() - 1); }

  unsigned mask;
  std::vector<uint64_t> distinct;
  std::vector<uint16_t> numbers;  ///< Into `distinct`, for each value of the inputs in `mask`.
};

/// Decomposes functions (Ashenhurst and Curtis) until none has more than `most` inputs.
class Splitter {
 public:
  Splitter(unsigned inputs, unsigned most) : inputs_(inputs), most_(most) {}

  Signal add_step(Function function) {
    if (const std::optional<Signal> wire = function.as_signal()) return *wire;
    const Signal inverted = function.normalise();
    const auto [entry, is_new] = known_.try_emplace(function, 2 * (1 + inputs_ + netlist.steps.size()));
    if (is_new) netlist.steps.push_back(std::move(function));
    return entry->second ^ inverted;
  }

  Signal split(const Function& given) {
    Function function = given.reduced();
    Signals in_order = function.inputs;
    std::ranges::sort(in_order);
    function = function.over(std::move(in_order));
    if (function.inputs.size() <= most_) return add_step(std::move(function));
    const std::optional<Columns> columns = best_columns(function);
    return columns ? split(encoded(function, *columns)) : expanded(function);
  }

  Netlist netlist;

 private:
  /// The inputs whose replacement by a column's number saves the most inputs for each table that it takes.
  std::optional<Columns> best_columns(const Function& function) const {
    const int excess = function.inputs.size() - most_;
    std::optional<Columns> best;
    std::pair<double, int> best_score;
    for (unsigned mask = 0; mask < function.values.size(); ++mask) {
      const int bound = std::popcount(mask);
      if (bound < 2 || bound > static_cast<int>(most_)) continue;
      Columns columns(function, mask);
      const int code = columns.code_bits();
      // One input too many takes three tables by expansion.
      if (code == bound || (excess == 1 && code > 2)) continue;
      const std::pair score = {static_cast<double>(std::min(bound - code, excess)) / code, -bound};
      if (!best || score > best_score) best = std::move(columns), best_score = score;
    }
    return best;
  }

  Function encoded(const Function& function, const Columns& columns) {
    const Function number{picked(function.inputs, columns.mask), columns.numbers};
    Function result{picked(function.inputs, ~columns.mask)};
    const size_t rows = size_t{1} << result.inputs.size();
    const size_t codes = size_t{1} << columns.code_bits();
    for (unsigned bit = 0; bit < columns.code_bits(); ++bit) result.inputs.push_back(split(number.bit(bit)));
    for (size_t code = 0; code < codes; ++code) {
      const uint64_t column = columns.distinct[code < columns.distinct.size() ? code : code - codes / 2];
      for (size_t row = 0; row < rows; ++row) result.values.push_back(column >> row & 1);
    }
    return result;
  }

  /// Shannon's expansion, by the input that leaves the narrowest halves.
  Signal expanded(const Function& function) {
    const auto half = [&](Signal input, Signal value) {
      Function fixed = function;
      std::ranges::replace(fixed.inputs, input, value);
      return fixed.reduced();
    };
    const Signal input = std::ranges::min(function.inputs, {}, [&](Signal candidate) {
      return half(candidate, 0).values.size() + half(candidate, 1).values.size();
    });
    const Signal zero = split(half(input, 0));
    return split(Function::choice(input, split(half(input, 1)), zero));
  }

  unsigned inputs_, most_;
  std::map<Function, Signal> known_;
};

/// Which bits will share a limb is not known yet. `output_bits` is the guess.
double seconds_of(const Netlist& netlist, unsigned output_bits, const runtime::TableQuotes& quotes) {
  const runtime::TableLimits limits = quotes.limits();
  std::map<Signals, runtime::LimbTable> tables;
  for (const Function& step : netlist.steps) {
    auto& outputs = tables[step.inputs].outputs;
    if (outputs.empty() || outputs.back().bits == std::min(output_bits, limits.limb_bits))
      outputs.push_back({0, limits.lone_tables, std::vector<uint8_t>(step.values.size())});
    for (size_t index = 0; index < step.values.size(); ++index)
      outputs.back().entries[index] |= step.values[index] << outputs.back().bits;
    ++outputs.back().bits;
  }
  std::vector<runtime::TableUse> uses;
  for (auto& [inputs, table] : tables) {
    for (unsigned left = inputs.size(); left > 0; left -= table.inputs.back())
      table.inputs.push_back(std::min(left, limits.limb_bits));
    uses.push_back({&table, limits.batch});
  }
  return uses.empty() ? 0 : quotes.quote(uses).seconds / static_cast<double>(limits.batch);
}

}  // namespace

Netlist split_table(const std::vector<uint16_t>& values, unsigned width, const runtime::TableQuotes& quotes) {
  const unsigned bits = std::countr_zero(values.size());
  Function table{{}, values};
  for (unsigned input = 1; input <= bits; ++input) table.inputs.push_back(2 * input);

  const runtime::TableLimits limits = quotes.limits();
  const unsigned widest = std::min(bits, limits.input_bits);
  std::optional<Netlist> best;
  for (unsigned most = limits.lone_tables ? bits : std::min(kNarrowest, widest); most <= widest; ++most) {
    const bool whole = most == bits;
    Splitter splitter(bits, most);
    Netlist& netlist = splitter.netlist;
    for (unsigned bit = 0; bit < width; ++bit)
      netlist.outputs.push_back(whole ? splitter.add_step(table.bit(bit)) : splitter.split(table.bit(bit)));
    netlist.seconds = seconds_of(netlist, whole ? 2 : 1, quotes);
    if (!best || netlist.seconds < best->seconds) best = std::move(netlist);
  }
  return std::move(*best);
}

}  // namespace lutra::vm
