// A view of a file with some of its values, perhaps renamed. No ciphertext changes: only the placements do.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/fields.h"
#include "api/records/record_file.h"
#include "api/sealed/status.h"
#include "lutra/error.h"
#include "sealed/interpreter.h"

namespace lutra {
namespace api {
namespace {

/// The name of a structure takes all of its members.
bool is_named_by(const Field& field, const std::string& name) {
  return !sealed::is_own_name(field.name) && (field.name == name || field.name.starts_with(name + "."));
}

Field renamed_field(Field field, const Pick& pick) {
  if (pick.new_name.empty()) return field;
  const auto old_dots = static_cast<uint32_t>(std::ranges::count(pick.name, '.'));
  const auto new_dots = static_cast<uint32_t>(std::ranges::count(pick.new_name, '.'));
  std::vector<Dimension> dimensions = dimensions_of(field);
  for (Dimension& dimension : dimensions)
    dimension.part = std::max(dimension.part, old_dots) - old_dots + new_dots;
  field.name = pick.new_name + field.name.substr(pick.name.size());
  if (!field.notation.dimensions.empty()) field.notation.dimensions = std::move(dimensions);
  return field;
}

void check_pick(const Pick& pick, std::span<const Field> fields, const std::string& file) {
  if (!pick.new_name.empty() && !isa::is_variable_name(pick.new_name))
    throw ValueError(
        fmt::format("{}: {} is not a name that a whole value can take", file, quote(pick.new_name)));
  std::vector<std::string_view> names;
  for (const Field& field : fields) {
    if (is_named_by(field, pick.name)) return;
    if (!sealed::is_own_name(field.name)) names.push_back(field.name);
  }
  throw ValueError(fmt::format("{}: it has no value named {}; it has {}", file, quote(pick.name),
                               names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
}

}  // namespace

RecordFile RecordFile::pick(std::span<const Pick> picks) const {
  for (const Pick& pick : picks) check_pick(pick, header_.fields, reader_.name());
  RecordFile picked = *this;
  picked.header_.fields.clear();
  View& view = picked.view_.emplace(View{view_ ? view_->stored : header_.fields});
  std::set<std::string> names;
  for (uint32_t index = 0; index < header_.fields.size(); ++index) {
    const auto take = [&](Field field) {
      if (!names.insert(field.name).second)
        throw ValueError(fmt::format("{}: {} is picked twice", reader_.name(), field.name));
      picked.header_.fields.push_back(std::move(field));
      view.sources.push_back(view_ ? view_->sources[index] : index);
    };
    const Field& field = header_.fields[index];
    if (is_status(field)) take(field);
    for (const Pick& pick : picks) {
      if (is_named_by(field, pick.name)) take(renamed_field(field, pick));
    }
  }
  return picked;
}

vm::Layout RecordFile::View::apply(const vm::Layout& layout) const {
  vm::Layout seen = layout;
  seen.placements.clear();
  for (uint32_t index = 0; index < sources.size(); ++index) {
    for (vm::Placement placement :
         std::ranges::equal_range(layout.placements, sources[index], {}, &vm::Placement::variable)) {
      placement.variable = index;
      seen.placements.push_back(placement);
    }
  }
  return seen;
}

files::Digest RecordFile::digest() const {
  if (!view_) return reader_.checksum();
  std::string text = files::to_hex(reader_.checksum());
  for (size_t index = 0; index < view_->sources.size(); ++index)
    text += fmt::format(" {}={}", header_.fields[index].name, view_->sources[index]);
  return files::digest_of(files::bytes_of(text.data(), text.size()));
}

}  // namespace api

Ciphertext Ciphertext::pick(const std::vector<Pick>& picks) const { return Ciphertext(file_->pick(picks)); }

}  // namespace lutra
