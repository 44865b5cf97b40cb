#include "api/debug/source_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/describe.h"
#include "api/fields.h"
#include "isa/address.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

using isa::DebugType;

/// These keep a value of any type, even one that holds itself, small.
constexpr unsigned kDeepestPart = 32;
constexpr size_t kMostItems = 4096;

SourcePart member_part(SourcePart part, const DebugType::Member& member) {
  return {member.type, std::move(part.whole), part.bit_offset + member.bit_offset, member.bit_width};
}

/// Text that was waiting in `after` goes before the new item.
void add_item(Datum& datum, Datum::Item item, std::string text) {
  datum.items.push_back(item);
  datum.settings.push_back({std::exchange(datum.after, {}), std::move(text)});
}

bool is_full(const Datum& datum) {
  return datum.items.size() >= kMostItems || datum.after.size() >= kMostItems;
}

}  // namespace

SourcePart SourceValues::element(SourcePart part, int64_t index) const {
  if (const auto* pointer = shape_of<DebugType::Pointer>(part); pointer != nullptr && pointer->target) {
    const Datum::Item address = read_scalar(part, Type::U64);
    if (!address.is_known) throw Error("The pointer has been optimised out here.");
    return {*pointer->target,
            {isa::advance(address.bits, index * info_.size_of(*pointer->target)), address.is_secret}};
  }
  const auto* array = shape_of<DebugType::Array>(part);
  if (array == nullptr)
    throw Error(fmt::format("A value of type {} has no elements.", quote(info_.types[part.type].name)));
  if (index < 0 || index >= (array->length == 0 ? INT32_MAX : array->length))
    throw Error(fmt::format("That is out of range for {}.", quote(info_.types[part.type].name)));
  return {array->element, std::move(part.whole), part.bit_offset + 8 * index * info_.size_of(array->element)};
}

/// Members with no name, such as bases and anonymous unions, lend theirs.
std::optional<SourcePart> SourceValues::find_member(const SourcePart& part, std::string_view name) const {
  std::vector<SourcePart> open = {part};
  for (size_t next = 0; next < std::min(open.size(), kMostItems); ++next) {
    const auto* structure = shape_of<DebugType::Structure>(open[next]);
    if (structure == nullptr) continue;
    for (const DebugType::Member& member : structure->members) {
      if (member.name == name) return member_part(open[next], member);
      if (member.name.empty() && open.size() < kMostItems) open.push_back(member_part(open[next], member));
    }
  }
  return std::nullopt;
}

SourcePart SourceValues::member(SourcePart part, std::string_view name) const {
  if (shape_of<DebugType::Pointer>(part) != nullptr) part = element(std::move(part), 0);
  if (const std::optional<SourcePart> found = find_member(part, name)) return *found;
  throw Error(fmt::format("{} has no member named {}.", quote(info_.types[part.type].name), quote(name)));
}

std::string SourceValues::descend(SourcePart& part, uint64_t byte) const {
  std::string way;
  for (unsigned depth = 0; depth < kDeepestPart; ++depth) {
    const uint64_t within = 8 * byte - part.bit_offset;
    if (const auto* array = shape_of<DebugType::Array>(part)) {
      const uint64_t stride = 8 * std::max<uint64_t>(info_.size_of(array->element), 1);
      way += fmt::format("[{}]", within / stride);
      part = {array->element, std::move(part.whole), part.bit_offset + within / stride * stride};
      continue;
    }
    const auto* structure = shape_of<DebugType::Structure>(part);
    if (structure == nullptr) break;
    const auto member = std::ranges::find_if(structure->members, [&](const DebugType::Member& candidate) {
      return candidate.bit_width == 0 && within - candidate.bit_offset < 8 * info_.size_of(candidate.type);
    });
    if (member == structure->members.end()) break;
    if (!member->name.empty()) way += "." + member->name;
    part = member_part(std::move(part), *member);
  }
  return way;
}

Datum::Item SourceValues::read_scalar(const SourcePart& part, Type type) const {
  const unsigned width = part.bit_width != 0 ? part.bit_width : width_of(type);
  Datum::Item item = {.type = type, .is_secret = part.whole.is_secret};
  for (unsigned bit = 0; bit < width && item.is_known;) {
    const uint64_t at = part.bit_offset + bit;
    Whereabouts::Piece piece = {at / 8 * 8};
    if (part.whole.address) {
      const uint64_t address = isa::advance(*part.whole.address, at / 8);
      const std::optional<uint64_t> byte = machine_.load(address, 8);
      if (!byte)
        throw Error(fmt::format("Cannot access memory at address {}.", address_text(object_, address)));
      piece = {piece.bit_offset, 8, *byte, secrecy_ != nullptr && secrecy_->is_secret_at(address, 1)};
    }
    for (const Whereabouts::Piece& held : part.whole.pieces) {
      if (at - held.bit_offset < held.bits) piece = held;
    }
    item.is_known = piece.bits != 0;
    item.is_secret = item.is_secret || piece.is_secret;
    const uint64_t count = piece.bit_offset + piece.bits - at;
    if (item.is_known) item.bits |= (piece.value >> (at - piece.bit_offset) & isa::all_ones(count)) << bit;
    bit += count;
  }
  item.bits &= isa::all_ones(width);
  if (lutra::is_signed(type)) item.bits = isa::as_signed(item.bits, width);
  item.bits &= isa::all_ones(width_of(type));
  return item;
}

void SourceValues::add_scalar(const SourcePart& part, Datum& datum) const {
  const auto* scalar = shape_of<DebugType::Scalar>(part);
  const Datum::Item item = read_scalar(part, scalar != nullptr ? scalar->type : Type::U64);
  if (scalar == nullptr) return add_item(datum, item, address_text(object_, item.bits));
  const auto label = std::ranges::find(scalar->labels, item.bits, &Label::bits);
  add_item(datum, item, label == scalar->labels.end() ? "" : label->name);
}

/// The item's bits are a hash, so that a watchpoint sees a change.
void SourceValues::add_text(SourcePart part, uint64_t count, Datum& datum) const {
  Datum::Item whole = {.type = Type::U64};
  std::string text;
  for (; text.size() < std::min<uint64_t>(count, kMostItems); part.bit_offset += 8) {
    const Datum::Item letter = read_scalar(part, Type::Char);
    whole.is_secret = whole.is_secret || letter.is_secret;
    whole.is_known = whole.is_known && letter.is_known;
    text += static_cast<char>(letter.bits);
  }
  whole.bits = std::hash<std::string>()(text);
  text.erase(text.find_last_not_of('\0') + 1);
  add_item(datum, whole, isa::string_text(text));
}

void SourceValues::add_elements(SourcePart part, uint64_t count, Datum& datum, unsigned depth) const {
  const auto* scalar = shape_of<DebugType::Scalar>(part);
  if (scalar != nullptr && scalar->type == Type::Char) return add_text(std::move(part), count, datum);
  datum.after += '{';
  for (uint64_t index = 0; index < count && !is_full(datum); ++index) {
    if (index > 0) datum.after += ", ";
    add(part, datum, depth + 1);
    part.bit_offset += 8 * info_.size_of(part.type);
  }
  datum.after += count == 0 ? "...}" : "}";
}

void SourceValues::add(const SourcePart& part, Datum& datum, unsigned depth) const {
  if (depth == kDeepestPart) {
    datum.after += "...";
  } else if (const auto* array = shape_of<DebugType::Array>(part)) {
    add_elements({array->element, part.whole, part.bit_offset}, array->length, datum, depth);
  } else if (const auto* structure = shape_of<DebugType::Structure>(part)) {
    datum.after += '{';
    for (const char* separator = ""; const DebugType::Member& member : structure->members) {
      if (is_full(datum)) break;
      datum.after += std::exchange(separator, ", ") + (member.name.empty() ? "" : member.name + " = ");
      add(member_part(part, member), datum, depth + 1);
    }
    datum.after += '}';
  } else {
    add_scalar(part, datum);
  }
}

Datum SourceValues::read(const SourcePart& part, uint64_t count) const {
  Datum datum;
  if (count > 1) {
    add_elements(part, count, datum, 0);
  } else {
    add(part, datum, 0);
  }
  return datum;
}

Datum SourceValues::address_of(const SourcePart& part) const {
  if (!part.whole.address || part.bit_width != 0) throw Error("That is not in memory, so it has no address.");
  const uint64_t address = isa::advance(*part.whole.address, part.bit_offset / 8);
  Datum datum;
  add_item(datum, {address, Type::U64, part.whole.is_secret}, address_text(object_, address));
  return datum;
}

}  // namespace lutra::api
