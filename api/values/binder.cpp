#include "api/values/binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "api/fields.h"
#include "api/values/element.h"
#include "api/values/filler.h"
#include "api/values/headings.h"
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

/// An element's name, and its heading if it has one.
std::string name_and_heading(const Field& field, size_t element) {
  const std::vector<std::string>& headings = field.notation.headings;
  return element_name(field, element) + (headings.empty() ? "" : " (" + quote(headings[element]) + ")");
}

}  // namespace

Reference::Reference(std::string_view text) {
  text = trim(text);
  uint32_t part = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view piece = rest.substr(0, rest.find('['));
    name += trim(piece);
    part += std::ranges::count(piece, '.');
    rest.remove_prefix(piece.size());
    if (rest.empty()) break;
    const size_t close = rest.find(']');
    const std::string_view digits = trim(rest.substr(1, close - 1));
    Index& index = indexes.emplace_back(Index{0, part});
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), index.value);
    rest = close == std::string_view::npos ? "?" : rest.substr(close + 1);
    if (error != std::errc() || end != digits.end() || (!rest.empty() && rest[0] != '[' && rest[0] != '.')) {
      name = text;
      indexes.clear();
      return;
    }
  }
}

Binder::Binder(const isa::Object& object, Needs needs, const TableOptions& options)
    : object_(&object), needs_(needs), options_(options) {
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',')
    throw ValueError("the decimal mark must be a point or a comma");
  for (uint32_t index = 0; index < object.variables.size(); ++index) {
    if (!is_input(object.variables[index].storage)) continue;
    inputs_.emplace(index, field_of(object.variables[index]));
    by_name_.emplace(object.variables[index].name, index);
  }
  if (options.missing.empty()) return;
  Assignment stand_ins = empty();
  for (const Entry& entry : options.missing) {
    try {
      add_stand_in(entry, stand_ins);
    } catch (const ValueError& error) {
      throw ValueError(fmt::format("--missing: {}", error.what()));
    }
  }
  stand_ins_ = std::move(stand_ins);
}

/// One item stands in for each of the slice's.
void Binder::add_stand_in(const Entry& entry, Assignment& stand_ins) const {
  const std::optional<Column> column = Headings(*this).find(entry.name);
  if (!column) throw ValueError(fmt::format("unknown input {}; {}", quote(entry.name), list_inputs()));
  Slice slice = column->slice;
  if (need_of(slice.variable) == Need::Refused) return;
  const Field& field = field_at(slice);
  const auto is_one = [&]<class Held>(const Held& held) {
    if constexpr (!std::is_same_v<Held, std::string>) {
      return held.size() == 1;
    } else {
      return field.type == Type::Char || held.find_first_of(",:") == std::string::npos ||
             label_named(field, held) != nullptr;
    }
  };
  const uint32_t end = slice.first + slice.count;
  if (std::visit(is_one, entry.value)) slice.count = std::min(slice.count, item_length(field));
  for (; slice.first < end; slice.first += slice.count) bind(slice, entry.value, stand_ins);
}

Binder Binder::by_columns() const {
  Binder binder = *this;
  binder.reads_columns_ = true;
  return binder;
}

Assignment Binder::empty() const {
  const size_t count = object_->variables.size();
  return {vm::Memory(count), std::vector<std::vector<bool>>(count)};
}

Need Binder::need_of(uint32_t variable) const {
  return is_public_input(object_->variables[variable].storage) ? needs_.publics : needs_.secrets;
}

Slice Binder::slice_of(uint32_t variable, std::vector<Reference::Index> indexes) const {
  const Field& field = inputs_.at(variable);
  const std::vector<Dimension> dimensions = dimensions_of(field);
  Slice slice{variable, 0, field.length};
  if (reads_columns_) {
    indexes.insert(indexes.begin(), {0, dimensions.at(0).part});
    slice.stride = field.length / dimensions[0].length;
  }
  const auto refuse = [&](const std::string& cause) {
    std::string written = field.name;
    for (const Reference::Index& index : indexes) written += fmt::format("[{}]", index.value);
    throw ValueError(written.substr(0, field.name.size() + 60) + cause);
  };
  if (!field.is_array && !indexes.empty()) refuse(fmt::format(": {} is not an array", field.name));
  for (size_t at = 0; at < indexes.size(); ++at) {
    // Unless all are given, an index in another place could be meant for another dimension.
    if (at == dimensions.size() ||
        (indexes.size() < dimensions.size() && indexes[at].part != dimensions[at].part))
      refuse(fmt::format(" does not fit the shape of {}", declared_name(field)));
    if (indexes[at].value >= dimensions[at].length) {
      refuse(dimensions.size() == 1
                 ? fmt::format(" is out of range: {} has {} elements", field.name, field.length)
                 : fmt::format(" is out of range for {}", declared_name(field)));
    }
    slice.count /= dimensions[at].length;
    slice.first += indexes[at].value * slice.count;
  }
  slice.name = element_name(field, slice.first, reads_columns_ ? 0 : indexes.size());
  return slice;
}

bool Binder::takes(const Slice& slice) const {
  if (need_of(slice.variable) == Need::Refused) {
    throw ValueError(fmt::format("{} is a secret input and must not be given in the clear; encrypt it",
                                 field_at(slice).name));
  }
  return need_of(slice.variable) != Need::Ignored;
}

void Binder::bind(const Entry& entry, Assignment& assignment) const {
  const Reference reference(entry.name);
  if (const auto found = by_name_.find(reference.name); found != by_name_.end())
    return bind(slice_of(found->second, reference.indexes), entry.value, assignment);
  for (const auto& [variable, field] : inputs_) {
    const std::vector<std::string>& headings = field.notation.headings;
    const auto heading = std::ranges::find(headings, entry.name);
    if (heading == headings.end()) continue;
    return bind({variable, static_cast<uint32_t>(heading - headings.begin()), 1, 0, entry.name}, entry.value,
                assignment);
  }
  throw ValueError(fmt::format("unknown input {}; {}", quote(reference.name), list_inputs()));
}

void Binder::bind(const Slice& slice, const Given& given, Assignment& assignment) const {
  Filler filler(*this, slice, assignment);
  const auto add = [&]<class Held>(const Held& held) {
    if constexpr (std::is_same_v<Held, std::string>) {
      filler.add_all(held);
    } else {
      for (const auto& element : held) filler.add(element);
    }
  };
  std::visit(add, given);
  filler.finish();
}

void Binder::put(uint32_t variable, uint32_t element, uint64_t bits, Assignment& assignment) const {
  std::vector<bool>& given = assignment.given[variable];
  if (given.empty()) {
    given.resize(object_->variables[variable].length);
    assignment.elements[variable].resize(given.size());
  }
  if (given[element])
    throw ValueError(fmt::format("{} is given more than once", element_name(inputs_.at(variable), element)));
  given[element] = true;
  assignment.elements[variable][element] = bits;
}

std::optional<uint64_t> Binder::stand_in(uint32_t variable, uint32_t element) const {
  if (stand_ins_.given.empty() || stand_ins_.given[variable].empty() || !stand_ins_.given[variable][element])
    return std::nullopt;
  return stand_ins_.elements[variable][element];
}

bool Binder::is_required(uint32_t variable, const Assignment& assignment, bool is_first) const {
  const isa::Storage storage = object_->variables[variable].storage;
  const bool is_fed = needs_.fold && !is_first && isa::is_state(storage);
  const bool is_left_out = is_optional(storage) && assignment.given[variable].empty();
  return need_of(variable) == Need::Required && !is_fed && !is_left_out;
}

void Binder::fill_absent(Assignment& assignment, bool is_first) const {
  for (uint32_t variable = 0; variable < stand_ins_.given.size(); ++variable) {
    if (stand_ins_.given[variable].empty() || !is_required(variable, assignment, is_first)) continue;
    const std::vector<bool>& given = assignment.given[variable];
    for (uint32_t element = 0; element < stand_ins_.given[variable].size(); ++element) {
      const std::optional<uint64_t> bits = stand_in(variable, element);
      if (bits && (given.empty() || !given[element])) put(variable, element, *bits, assignment);
    }
  }
}

std::string Binder::list_inputs() const {
  std::vector<std::string> names;
  for (const auto& [variable, field] : inputs_) {
    names.push_back(declared_name(field));
    for (const std::string& heading : field.notation.headings) names.push_back(quote(heading));
  }
  return names.empty() ? "the program has no inputs" : "the program's inputs are " + list_names(names);
}

void Binder::require_complete(const Assignment& assignment, bool is_first) const {
  std::vector<std::string> missing;
  for (const auto& [variable, field] : inputs_) {
    if (!is_required(variable, assignment, is_first)) continue;
    const std::vector<bool>& given = assignment.given[variable];
    if (given.empty()) missing.push_back(field.name);
    for (size_t element = 0; element < given.size() && missing.size() <= kMaxNamesListed; ++element) {
      if (!given[element]) missing.push_back(name_and_heading(field, element));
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
