#include "vm/backends/function.h"

#include <algorithm>
#include <bit>

namespace lutra::vm {

Signals variables_in(std::span<const Signal> signals) {
  Signals variables;
  for (const Signal signal : signals) {
    if (signal > 1 && std::ranges::count(variables, signal & ~1U) == 0) variables.push_back(signal & ~1U);
  }
  return variables;
}

std::vector<uint64_t> assignments(std::span<const Signal> signals, std::span<const Signal> variables) {
  std::vector<uint64_t> values(size_t{1} << variables.size());
  std::vector<uint64_t> flips(variables.size());
  for (size_t position = 0; position < signals.size(); ++position) {
    values[0] |= uint64_t{signals[position] & 1} << position;
    const auto found = std::ranges::find(variables, signals[position] & ~1U);
    if (found != variables.end()) flips[found - variables.begin()] |= uint64_t{1} << position;
  }
  for (size_t index = 1; index < values.size(); ++index)
    values[index] = values[index & (index - 1)] ^ flips[std::countr_zero(index)];
  return values;
}

Function Function::over(Signals variables) const {
  Function result{std::move(variables)};
  for (const uint64_t index : assignments(inputs, result.inputs)) result.values.push_back(values[index]);
  return result;
}

Function Function::reduced() const {
  Function whole = over(variables_in(inputs));
  Signals used;
  for (size_t input = 0; input < whole.inputs.size(); ++input) {
    size_t index = 0;
    while (index < whole.values.size() && whole.values[index] == whole.values[index ^ size_t{1} << input])
      ++index;
    if (index < whole.values.size()) used.push_back(whole.inputs[input]);
  }
  if (used.size() == whole.inputs.size()) return whole;
  return whole.over(std::move(used));
}

Function Function::bit(unsigned position) const {
  Function result = *this;
  for (uint16_t& value : result.values) value = value >> position & 1;
  return result;
}

std::optional<Signal> Function::as_signal() const {
  const Function least = reduced();
  if (least.inputs.size() > 1) return std::nullopt;
  return (least.inputs.empty() ? 0 : least.inputs[0]) ^ least.values[0];
}

Signal Function::normalise() {
  const uint16_t first = values[0];
  for (uint16_t& value : values) value ^= first;
  return first;
}

}  // namespace lutra::vm
