#include "api/values/binder.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/fields.h"
#include "api/values/text.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

constexpr size_t kMaxNamesListed = 12;

std::string list_names(std::vector<std::string> names) {
  if (names.size() > kMaxNamesListed) {
    names.resize(kMaxNamesListed);
    names.emplace_back("...");
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::vector<uint64_t> elements_of(const Entry& entry, Type type, size_t count) {
  try {
    if (const auto* text = std::get_if<std::string>(&entry.value)) return parse_elements(*text, type, count);
    return encode_elements(std::get<std::vector<double>>(entry.value), type, count);
  } catch (const ValueError& error) {
    throw ValueError(fmt::format("{}: {}", trim(entry.name), error.what()));
  }
}

void check_element(const Field& field, uint64_t element) {
  if (!field.is_array) throw ValueError(fmt::format("{0}[{1}]: {0} is not an array", field.name, element));
  if (element >= field.length) {
    throw ValueError(
        fmt::format("{0}[{1}] is out of range: {0} has {2} elements", field.name, element, field.length));
  }
}

}  // namespace

Binder::Binder(const isa::Object& object, Needs needs) : object_(&object), needs_(needs) {
  for (const isa::Variable& variable : object.variables) {
    if (is_input(variable.storage)) inputs_.emplace(variable.name, &variable);
  }
}

Assignment Binder::empty() const {
  const size_t count = object_->variables.size();
  return {vm::Memory(count), std::vector<std::vector<bool>>(count)};
}

const isa::Variable* Binder::find(std::string_view name) const {
  const auto found = inputs_.find(name);
  return found == inputs_.end() ? nullptr : found->second;
}

Need Binder::need_of(const isa::Variable& input) const {
  return is_public_input(input.storage) ? needs_.publics : needs_.secrets;
}

void Binder::bind(const Entry& entry, Assignment& assignment) const {
  const auto [name, element] = parse_reference(entry.name);
  const isa::Variable* input = find(name);
  if (input == nullptr) refuse_unknown(name);
  if (need_of(*input) == Need::Refused) {
    throw ValueError(
        fmt::format("{} is a secret input and must not be given in the clear; encrypt it", name));
  }
  if (ignores(*input)) return;
  const Field field = field_of(*input);
  if (element) check_element(field, *element);

  const size_t variable = input - object_->variables.data();
  assignment.elements[variable].resize(field.length);
  assignment.given[variable].resize(field.length);
  size_t index = element.value_or(0);
  for (const uint64_t bits : elements_of(entry, field.type, element ? 1 : field.length)) {
    if (assignment.given[variable][index]) {
      throw ValueError(fmt::format("{} is given more than once", element_name(field, index)));
    }
    assignment.given[variable][index] = true;
    assignment.elements[variable][index++] = bits;
  }
}

void Binder::refuse_unknown(std::string_view name) const {
  throw ValueError(fmt::format("unknown input {}; {}", quote(name), list_inputs()));
}

std::string Binder::list_inputs() const {
  std::vector<std::string> names;
  for (const Field& field : fields_of(*object_, is_input)) names.push_back(element_name(field, field.length));
  return names.empty() ? "the program has no inputs" : "the program's inputs are " + list_names(names);
}

void Binder::require_complete(const Assignment& assignment, bool is_first) const {
  std::vector<std::string> missing;
  for (size_t index = 0; index < object_->variables.size(); ++index) {
    const isa::Variable& variable = object_->variables[index];
    const bool is_fed = needs_.fold && !is_first && variable.storage == isa::Storage::State;
    if (!is_input(variable.storage) || need_of(variable) != Need::Required || is_fed) continue;
    const std::vector<bool>& given = assignment.given[index];
    if (given.empty()) missing.push_back(variable.name);
    for (size_t element = 0; element < given.size() && missing.size() <= kMaxNamesListed; ++element) {
      if (!given[element]) missing.push_back(element_name(field_of(variable), element));
    }
  }
  if (!missing.empty()) throw ValueError("missing a value for " + list_names(missing));
}

vm::Memory publics_of(const isa::Object& object, const Assignment& assignment) {
  vm::Memory publics(object.variables.size());
  for (size_t index = 0; index < publics.size(); ++index) {
    if (is_public_input(object.variables[index].storage)) publics[index] = assignment.elements[index];
  }
  return publics;
}

}  // namespace lutra::api
