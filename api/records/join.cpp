#include "api/records/join.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "api/fields.h"
#include "api/sealed/status.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

const std::string& name_of_file(const Ciphertext& input) { return input.file().reader().name(); }

/// The part of a notation that would give the same bits another meaning, or null.
const char* difference_in_meaning(const Notation& held, const Notation& wanted) {
  const auto differ = [](const auto& first, const auto& second) {
    return !first.empty() && !second.empty() && first != second;
  };
  if (held.scale != wanted.scale || held.element_scales != wanted.element_scales) return "another scale";
  if (differ(held.labels, wanted.labels)) return "other labels";
  if (differ(held.headings, wanted.headings)) return "other headings";
  return differ(held.dimensions, wanted.dimensions) ? "another shape" : nullptr;
}

/// A value that was asked for by name is not passed over.
void check_picks(const Ciphertext& input, const FieldMap& map) {
  if (!input.file().is_picked()) return;
  for (size_t field = 0; field < input.fields().size(); ++field) {
    if (map.is_used(field) || is_status(input.fields()[field])) continue;
    throw ValueError(fmt::format("{}: {} is picked, but is not a secret input of this program",
                                 name_of_file(input), input.fields()[field].name));
  }
}

}  // namespace

FieldMap::FieldMap(const isa::Object& object, std::span<const Field> fields, const std::string& file)
    : object_(&object), variables_(fields.size()) {
  std::unordered_map<std::string_view, uint32_t> inputs;
  for (uint32_t index = 0; index < object.variables.size(); ++index) {
    if (is_secret_input(object.variables[index].storage)) inputs.emplace(object.variables[index].name, index);
  }
  for (size_t index = 0; index < fields.size(); ++index) {
    const auto input = inputs.find(fields[index].name);
    if (input == inputs.end()) continue;
    const Field wanted = field_of(object.variables[input->second]);
    if (wanted.type != fields[index].type || wanted.length != fields[index].length) {
      throw ValueError(fmt::format("{}: it holds {}, but the program takes {}", file,
                                   to_string(fields[index]), to_string(wanted)));
    }
    if (const char* difference = difference_in_meaning(fields[index].notation, wanted.notation))
      throw ValueError(
          fmt::format("{}: it holds {} with {} than the program's", file, wanted.name, difference));
    variables_[index] = input->second;
  }
}

vm::Layout FieldMap::translate(const vm::Layout& layout, bool with_state) const {
  vm::Layout translated = layout;
  translated.placements.clear();
  for (vm::Placement placement : layout.placements) {
    if (!is_used(placement.variable)) continue;
    placement.variable = *variables_[placement.variable];
    if (with_state || !isa::is_state(object_->variables[placement.variable].storage)) {
      translated.placements.push_back(placement);
    }
  }
  return translated;
}

Joiner::Joiner(const isa::Object& object, const std::vector<Ciphertext>& inputs, RecordStream& publics,
               bool fold, const MessageSink& warn, Gaps gaps)
    : object_(object), inputs_(inputs), publics_(publics), fold_(fold), gaps_(gaps) {
  for (const Ciphertext& input : inputs) {
    count_.join(name_of_file(input), input.records());
    join_skipped(name_of_file(input), input.file().header().skipped);
    maps_.emplace_back(object, input.fields(), name_of_file(input));
    check_picks(input, maps_.back());
  }
  count_.join("the file of public values", publics.count());
  join_skipped("the file of public values", publics.skipped());
  if (fold) skipped_.clear();

  rewind();
  std::optional<JoinedRecord> previous;
  while (position_ < count()) {
    JoinedRecord record = next();
    const bool is_new = !previous || !std::ranges::equal(previous->layouts, record.layouts, same_shape);
    if (is_new) check_coverage(record);
    previous = std::move(record);
  }
  rewind();

  for (size_t file = 0; warn && file < inputs.size(); ++file) {
    if (inputs[file].file().header().kind == files::Kind::Result) continue;
    for (size_t field = 0; field < inputs[file].fields().size(); ++field) {
      if (maps_[file].is_used(field)) continue;
      warn(fmt::format("{}: warning: passing over {}, which is not a secret input of this program",
                       name_of_file(inputs[file]), inputs[file].fields()[field].name));
    }
  }
}

void Joiner::join_skipped(const std::string& name, const std::vector<uint64_t>& skipped) {
  if (skipped.empty()) return;
  if (!skipped_.empty() && skipped_ != skipped)
    throw ValueError(name +
                     ": other rows were skipped in it than in an earlier file, so their records do not pair");
  skipped_ = skipped;
}

JoinedRecord Joiner::next() {
  JoinedRecord record{publics_of(object_, publics_.next())};
  for (size_t file = 0; file < cursors_.size(); ++file) {
    record.parts.push_back(cursors_[file].next());
    record.layouts.push_back(
        maps_[file].translate(record.parts.back().batch->layout, !fold_ || position_ == 0));
  }
  for (size_t file = 0; file < cursors_.size(); ++file) {
    const EncryptedRecord part = record.parts[file];
    if (const auto status = status_as_fault(inputs_[file].fields(), maps_[file], part.batch->layout)) {
      record.parts.push_back(part);
      record.layouts.push_back(*status);
    }
  }
  ++position_;
  return record;
}

void Joiner::rewind() {
  publics_.rewind();
  cursors_.clear();
  for (const Ciphertext& input : inputs_) cursors_.emplace_back(input.file());
  position_ = 0;
}

void Joiner::check_coverage(const JoinedRecord& record) const {
  std::vector<std::vector<const Ciphertext*>> givers(object_.variables.size());
  for (size_t file = 0; file < record.layouts.size(); ++file) {
    for (const vm::Placement& placement : record.layouts[file].placements) {
      const isa::Variable& variable = object_.variables[placement.variable];
      givers[placement.variable].resize(variable.length);
      for (uint32_t element = placement.element; element < placement.element + placement.count; ++element) {
        if (const Ciphertext* other = std::exchange(givers[placement.variable][element], &inputs_[file])) {
          refuse(fmt::format("{} is given twice, by {} and by {}", element_name(field_of(variable), element),
                             name_of_file(*other), name_of_file(inputs_[file])));
        }
      }
    }
  }
  if (gaps_ == Gaps::Allowed) return;
  for (size_t index = 0; index < givers.size(); ++index) {
    const isa::Variable& variable = object_.variables[index];
    const bool is_fed = fold_ && position_ > 1 && isa::is_state(variable.storage);
    if (!is_secret_input(variable.storage) || is_fed) continue;
    if (givers[index].empty() && is_optional(variable.storage)) continue;
    if (givers[index].empty()) refuse(fmt::format("no file gives the input {}", variable.name));
    if (const auto gap = std::ranges::find(givers[index], nullptr); gap != givers[index].end()) {
      refuse(fmt::format("no file gives the input {}",
                         element_name(field_of(variable), gap - givers[index].begin())));
    }
  }
}

void Joiner::refuse(const std::string& cause) const {
  throw ValueError(count() == 1 ? cause : fmt::format("record {}: {}", position_, cause));
}

}  // namespace lutra::api
