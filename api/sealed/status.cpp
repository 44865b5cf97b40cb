#include "api/sealed/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "sealed/interpreter.h"

namespace lutra::api {

bool is_status(const Field& field) {
  return field.name.starts_with(sealed::kStatusName) && field.type == Type::U16 &&
         field.length == vm::kFaultBytes / 2;
}

void apply_status(Outcome& outcome) {
  if (outcome.fault && outcome.fault->line == sealed::kUnfinished)
    outcome.fault->message = "this was computed from the result of a sealed program that had not finished";
  for (const auto& [field, words] : outcome.outputs) {
    if (outcome.fault || !is_status(field) || words[0] == 0) continue;
    const uint32_t line = static_cast<uint32_t>(words[1]) | static_cast<uint32_t>(words[2]) << 16;
    const bool is_folded = field.name != sealed::kStatusName;
    outcome.fault = {line, line != sealed::kUnfinished ? fmt::format("the program faulted at line {}", line)
                           : is_folded
                               ? "the program has not finished; fold again, with more --cycles"
                               : "the program has not finished; run it on this result for more --cycles"};
  }
  std::erase_if(outcome.outputs, [](const Value& value) { return sealed::is_own_name(value.field.name); });
  if (!outcome.fault) return;
  for (Value& value : outcome.outputs) value.elements.clear();
}

std::optional<vm::Layout> status_as_fault(std::span<const Field> fields, const FieldMap& map,
                                          const vm::Layout& layout) {
  for (const auto& [field, element, count, byte] : layout.placements) {
    if (is_status(fields[field]) && count == fields[field].length && !map.is_used(field))
      return vm::Layout{.fault = byte, .bytes = layout.bytes, .fresh = layout.fresh, .noise = layout.noise};
  }
  return std::nullopt;
}

}  // namespace lutra::api
