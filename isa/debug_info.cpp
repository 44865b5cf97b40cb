#include "isa/debug_info.h"

#include <algorithm>

#include "isa/address.h"

namespace lutra::isa {
namespace {

constexpr unsigned kMaxRank = 64;
constexpr uint64_t kLargestSize = uint64_t{1} << 32;

bool is_sound(const DebugInfo& debug, const DebugType& type) {
  const size_t count = debug.types.size();
  if (const auto* scalar = std::get_if<DebugType::Scalar>(&type.shape)) return is_valid(scalar->type);
  if (const auto* pointer = std::get_if<DebugType::Pointer>(&type.shape)) return pointer->target < count;
  if (const auto* structure = std::get_if<DebugType::Structure>(&type.shape)) {
    return std::ranges::all_of(structure->members, [&](const DebugType::Member& member) {
      return member.type < count && member.bit_width <= 64;
    });
  }
  const auto* array = std::get_if<DebugType::Array>(&type.shape);
  for (unsigned rank = 0; array != nullptr; ++rank) {
    if (rank == kMaxRank || array->element >= count) return false;
    array = std::get_if<DebugType::Array>(&debug.types[array->element].shape);
  }
  return true;
}

bool is_sound(const Object& object, const DebugBinding& binding) {
  const Operand& operand = binding.operand;
  if (binding.kind > DebugBinding::Kind::Address || binding.position > object.code.size() ||
      binding.bits > 64)
    return false;
  if (binding.kind == DebugBinding::Kind::Address && operand.width != kAddressWidth) return false;
  if (!operand.is_register()) return operand.kind <= Operand::Kind::Constant && operand.width <= 64;
  return operand.value < object.register_count() && object.register_at(operand.register_index()) == operand;
}

}  // namespace

uint64_t DebugInfo::size_of(uint32_t type) const {
  const auto& shape = types[type].shape;
  if (const auto* scalar = std::get_if<DebugType::Scalar>(&shape)) return width_of(scalar->type) / 8;
  if (const auto* structure = std::get_if<DebugType::Structure>(&shape)) return structure->bytes;
  const auto* array = std::get_if<DebugType::Array>(&shape);
  return array == nullptr ? kAddressWidth / 8
                          : std::min(array->length * size_of(array->element), kLargestSize);
}

const char* fault_in(const DebugInfo& debug, const Object& object) {
  if (!std::ranges::all_of(debug.types, [&](const DebugType& type) { return is_sound(debug, type); }))
    return "a debug type is made of one that does not exist, or of itself";
  for (uint32_t index = 0; index < debug.scopes.size(); ++index) {
    if (debug.scopes[index].parent >= index || debug.scopes[index].call_file >= object.files.size())
      return "a debug scope lies in a scope or a file that does not exist";
  }
  const auto is_scope = [&](std::optional<uint32_t> scope) { return scope < debug.scopes.size(); };
  for (const DebugVariable& variable : debug.variables) {
    if (variable.type >= debug.types.size() || !is_scope(variable.scope))
      return "a debug variable has a type or a scope that does not exist";
  }
  for (const DebugBinding& binding : debug.bindings) {
    if (binding.variable >= debug.variables.size() || !is_sound(object, binding))
      return "a debug variable is bound to what does not exist";
  }
  if (!std::ranges::is_sorted(debug.bindings, {}, &DebugBinding::position))
    return "debug bindings are out of order";
  if (debug.scope_at.size() != object.code.size() || !std::ranges::all_of(debug.scope_at, is_scope))
    return "an instruction lies in a debug scope that does not exist";
  return nullptr;
}

}  // namespace lutra::isa
