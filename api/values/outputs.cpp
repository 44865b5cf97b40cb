#include "api/values/outputs.h"

#include <algorithm>
#include <vector>

#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {

/// A variable, or else a structure or an array of them.
struct OutputVisitor::Member {
  std::string_view name;
  const Value* value = nullptr;
  std::vector<uint32_t> lengths;
  std::vector<Member> members;

  Member& structure(std::string_view part, std::vector<uint32_t> shape) {
    const auto found = std::find_if(members.rbegin(), members.rend(), [&](const Member& it) {
      return it.value == nullptr && it.name == part && it.lengths == shape;
    });
    return found != members.rend() ? *found : members.emplace_back(Member{part, nullptr, std::move(shape)});
  }
};

void OutputVisitor::visit(std::span<const Value> outputs) {
  constexpr size_t kMaxNesting = 256;
  Member record;
  for (const Value& value : outputs) {
    std::string_view name = value.field.name;
    const std::vector<Dimension>& dimensions = value.field.notation.dimensions;
    if (dimensions.size() + std::ranges::count(name, '.') > kMaxNesting)
      throw ValueError(quote(name) + " is nested too deeply to print");
    Member* parent = &record;
    for (uint32_t part = 0; name.find('.') != std::string_view::npos; ++part) {
      std::vector<uint32_t> lengths;
      for (const Dimension& dimension : dimensions) {
        if (dimension.part == part) lengths.push_back(dimension.length);
      }
      parent = &parent->structure(name.substr(0, name.find('.')), std::move(lengths));
      name.remove_prefix(parent->name.size() + 1);
    }
    parent->members.push_back({name, &value});
  }
  visit(record, 0, 0, 0);
}

/// `depth` of the structure's own dimensions have an index, and `row` is the place that all `indexes` make.
void OutputVisitor::visit(const Member& structure, size_t depth, size_t row, size_t indexes) {
  const bool is_list = depth < structure.lengths.size();
  open(is_list);
  if (is_list) {
    for (size_t index = 0; index < structure.lengths[depth]; ++index)
      visit(structure, depth + 1, row * structure.lengths[depth] + index, indexes + 1);
  } else {
    for (const Member& inner : structure.members) {
      key(inner.name);
      if (inner.value == nullptr) {
        visit(inner, 0, row, indexes);
        continue;
      }
      size_t count = inner.value->field.length;
      for (size_t at = 0; at < indexes; ++at) count /= inner.value->field.notation.dimensions[at].length;
      member(*inner.value, row * count, indexes);
    }
  }
  close(is_list);
}

void OutputVisitor::member(const Value& value, size_t first, size_t indexes) {
  const std::vector<Dimension> all = dimensions_of(value.field);
  std::span<const Dimension> own = std::span(all).subspan(indexes);
  size_t count = 1;
  for (const Dimension& dimension : own) count *= dimension.length;
  if (value.field.type == Type::Char && !own.empty() &&
      own.back().part == std::ranges::count(value.field.name, '.')) {
    own = own.first(own.size() - 1);
  }
  visit(value, own, first, count);
}

void OutputVisitor::visit(const Value& value, std::span<const Dimension> dimensions, size_t first,
                          size_t count) {
  if (dimensions.empty()) return item(value, first);
  const size_t each = count / dimensions[0].length;
  open(true);
  for (size_t start = first; start < first + count; start += each)
    visit(value, dimensions.subspan(1), start, each);
  close(true);
}

}  // namespace lutra::api
