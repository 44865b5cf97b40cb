#include <fmt/format.h>

#include "api/fields.h"
#include "lutra/error.h"
#include "lutra/values.h"

// Names are identifiers, checked wherever they are read, so JSON and CSV need no escapes for them.
// The shortest decimal that gives a double back is exact for every multiple of 1/256 in range.
namespace lutra {
namespace {

std::string as_text(const Outcome& outcome) {
  if (outcome.fault) return "";
  std::string text = outcome.record > 0 ? "\n" : "";
  for (const Value& value : outcome.outputs) {
    text += fmt::format("{} = {}\n", value.field.name, fmt::join(value.elements, ", "));
  }
  return text;
}

std::string as_json(const Outcome& outcome) {
  if (outcome.fault) return fmt::format("{{\"fault\": {}}}\n", outcome.fault->line);
  std::vector<std::string> members;
  members.reserve(outcome.outputs.size());
  for (const auto& [field, elements] : outcome.outputs) {
    members.push_back(field.is_array ? fmt::format("\"{}\": [{}]", field.name, fmt::join(elements, ", "))
                                     : fmt::format("\"{}\": {}", field.name, elements.at(0)));
  }
  return fmt::format("{{{}}}\n", fmt::join(members, ", "));
}

std::string as_csv(const Outcome& outcome) {
  std::vector<std::string> header;
  std::vector<std::string> cells;
  for (const auto& [field, elements] : outcome.outputs) {
    for (size_t element = 0; element < field.length; ++element) {
      if (outcome.record == 0) header.push_back(api::element_name(field, element));
      cells.push_back(outcome.fault ? "" : fmt::to_string(elements.at(element)));
    }
  }
  // Readers skip an empty line, which would move every later record up a row.
  if (outcome.fault && cells.size() == 1) cells[0] = "\"\"";
  const std::string row = fmt::format("{}\n", fmt::join(cells, ","));
  return outcome.record == 0 ? fmt::format("{}\n{}", fmt::join(header, ","), row) : row;
}

}  // namespace

const std::vector<double>& Outcome::at(std::string_view name) const {
  if (fault) throw ValueError(fmt::format("there are no outputs: {}", fault->message));
  for (const Value& value : outputs) {
    if (value.field.name == name) return value.elements;
  }
  throw ValueError(fmt::format("there is no output named {}", api::quote(name)));
}

std::string to_string(const Outcome& outcome, Format format) {
  // Among many records a faulted one keeps its line, so that lines still pair with inputs by position.
  if (outcome.fault && outcome.records == 1) return "";
  if (format == Format::Json) return as_json(outcome);
  return format == Format::Csv ? as_csv(outcome) : as_text(outcome);
}

}  // namespace lutra
