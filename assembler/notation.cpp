#include "assembler/notation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "assembler/expression.h"

namespace lutra::assembler {
namespace {

isa::Variable& take_annotated(Lexer& lexer, Assembly& assembly) {
  const std::string_view name = lexer.expect_variable("a variable");
  return assembly.object.variables[assembly.names.look_up(lexer, name, Entry::Kind::Variable).index];
}

bool holds_integers(Type type) { return !fraction_bits_of(type) && type != Type::F32 && type != Type::F64; }

[[noreturn]] void refuse_type(const Lexer& lexer, std::string_view name, const isa::Variable& variable,
                              std::string_view directive) {
  lexer.fail(name, fmt::format("{} is for integers, but {} is {}", directive, in_quotes(name),
                               name_of(variable.type)));
}

/// Takes one index in row order, or one for each dimension.
uint32_t take_element_index(Lexer& lexer, Assembly& assembly, const isa::Variable& variable) {
  const std::string_view first = lexer.peek().text;
  std::vector<Integer> indexes;
  while (lexer.accept("[")) {
    indexes.push_back(take_integer(lexer, assembly));
    lexer.expect("]");
  }
  const std::string_view written = lexer.since(first);
  if (!variable.is_array) lexer.fail(written, in_quotes(variable.name) + " is a scalar, and takes no index");
  if (indexes.size() == 1)
    return blaming(lexer, written, [&] { return checked_index(variable, indexes[0]); });
  const std::vector<Dimension>& dimensions = variable.notation.dimensions;
  if (indexes.size() != dimensions.size())
    lexer.fail(written,
               fmt::format("{} does not have {} dimensions", in_quotes(variable.name), indexes.size()));
  uint32_t element = 0;
  for (size_t i = 0; i < indexes.size(); ++i) {
    if (indexes[i] < 0 || indexes[i] >= dimensions[i].length)
      lexer.fail(written,
                 fmt::format("index {} is out of range (0 to {})", indexes[i], dimensions[i].length - 1));
    element = element * dimensions[i].length + static_cast<uint32_t>(indexes[i]);
  }
  return element;
}

double take_exact_double(Lexer& lexer, Assembly& assembly) {
  const std::string_view first = lexer.peek().text;
  const Number value = take_value(lexer, assembly);
  if (!value.is_real() && static_cast<Integer>(value.real()) != value.integer())
    lexer.fail(lexer.since(first), value.text() + " has more digits than a step or an offset can hold");
  return value.real();
}

/// Takes a string that users will type and read.
std::string take_caption(Lexer& lexer) {
  const std::string_view written = lexer.peek().text;
  std::string text = lexer.take_string();
  if (text.empty() || trimmed(text) != text || printable(text, text.size() + 1) != text)
    lexer.fail(written, "this must be printable text, not empty and with no space at either end");
  return text;
}

}  // namespace

void take_scale(Lexer& lexer, Assembly& assembly) {
  const std::string_view name = lexer.peek().text;
  isa::Variable& variable = take_annotated(lexer, assembly);
  Notation& notation = variable.notation;
  if (!holds_integers(variable.type) || variable.type == Type::Bool || variable.type == Type::Char)
    refuse_type(lexer, name, variable, ".scale");
  if (!notation.labels.empty())
    lexer.fail(name, in_quotes(name) + " has .labels, so it cannot have a .scale");
  std::optional<uint32_t> element;
  if (lexer.at("[")) element = take_element_index(lexer, assembly, variable);
  if (element ? notation.element_scales.contains(*element) : notation.scale.has_value())
    lexer.fail(lexer.since(name), in_quotes(lexer.since(name)) + " already has a .scale");
  lexer.expect(",");
  const std::string_view step = lexer.peek().text;
  Scale scale{take_exact_double(lexer, assembly)};
  if (scale.step == 0)
    lexer.fail(lexer.since(step), "the step of a .scale cannot be 0; a fraction is written 1.0 / 8");
  if (lexer.accept(",")) scale.offset = take_exact_double(lexer, assembly);
  if (element) {
    notation.element_scales[*element] = scale;
  } else {
    notation.scale = scale;
  }
}

void take_clamp(Lexer& lexer, Assembly& assembly) {
  do {
    take_annotated(lexer, assembly).notation.clamps = true;
  } while (lexer.accept(","));
}

void take_labels(Lexer& lexer, Assembly& assembly) {
  const std::string_view name = lexer.peek().text;
  isa::Variable& variable = take_annotated(lexer, assembly);
  Notation& notation = variable.notation;
  if (!holds_integers(variable.type)) refuse_type(lexer, name, variable, ".labels");
  if (!notation.labels.empty()) lexer.fail(name, in_quotes(name) + " already has .labels");
  if (notation.scale || !notation.element_scales.empty())
    lexer.fail(name, in_quotes(name) + " has a .scale, so it cannot have .labels");
  if (!lexer.at(",")) lexer.fail_expecting("',' and the labels");
  notation.labels = take_label_list(lexer, assembly, variable.type);
  std::set<std::string> seen;
  for (const Label& label : notation.labels) {
    if (!seen.insert(lower_case(label.name)).second)
      lexer.fail(name, fmt::format("two labels are {}, whatever their letter case", in_quotes(label.name)));
  }
}

void take_headings(Lexer& lexer, Assembly& assembly) {
  const std::string_view name = lexer.peek().text;
  isa::Variable& variable = take_annotated(lexer, assembly);
  if (!variable.notation.headings.empty()) lexer.fail(name, in_quotes(name) + " already has .headings");
  std::vector<std::string> headings;
  std::set<std::string> seen;
  while (lexer.accept(",")) {
    const std::string_view written = lexer.peek().text;
    headings.push_back(take_caption(lexer));
    if (!seen.insert(headings.back()).second)
      lexer.fail(written, "two headings are " + in_quotes(headings.back()));
  }
  if (headings.size() != variable.length) {
    lexer.fail(name, fmt::format("{} needs a heading for each of its {} elements, not {}", in_quotes(name),
                                 variable.length, headings.size()));
  }
  variable.notation.headings = std::move(headings);
}

std::vector<Label> take_label_list(Lexer& lexer, Assembly& assembly, Type type) {
  std::vector<Label> labels;
  for (Integer value = 0; lexer.accept(","); ++value) {
    const std::string_view written = lexer.peek().text;
    std::string name = take_caption(lexer);
    if (lexer.accept("=")) value = take_integer(lexer, assembly);
    if (value > kHighestInteger) lexer.fail(written, "no value is left for this label");
    labels.push_back({std::move(name), blaming(lexer, lexer.since(written),
                                               [&] { return to_raw(Number::of_integer(value), type); })});
  }
  return labels;
}

}  // namespace lutra::assembler
