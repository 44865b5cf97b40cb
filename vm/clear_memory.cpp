#include "vm/clear_memory.h"

#include <algorithm>

#include "isa/address.h"

namespace lutra::vm {

ClearMemory::ClearMemory(const isa::Object& object, Memory inputs)
    : object_(&object), variables_(std::move(inputs)), next_number_(object.variables.size() + 1) {
  variables_.resize(object.variables.size());
  for (size_t index = 0; index < variables_.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    if (!variable.values.empty()) variables_[index] = variable.values;
    variables_[index].resize(variable.length);
    bytes_ += isa::size_in_bytes(variable);
  }
}

unsigned ClearMemory::element_width(uint32_t number) const {
  return is_variable(number) ? width_of(object_->variables[number - 1].type) : 64;
}

std::optional<ClearMemory::Misuse> ClearMemory::check(uint64_t address, unsigned width, bool writes) const {
  const uint32_t number = isa::object_of(address);
  if (number == 0) return Misuse::Null;
  int64_t bytes = 0;
  if (is_variable(number)) {
    const isa::Variable& variable = object_->variables[number - 1];
    if (writes && !isa::is_writable(variable.storage)) return Misuse::ReadOnly;
    bytes = isa::size_in_bytes(variable);
  } else if (const auto found = allocations_.find(number); found != allocations_.end()) {
    bytes = found->second.bytes;
  } else {
    return Misuse::Dangling;
  }
  const int64_t offset = isa::offset_of(address);
  if (offset < 0 || offset + width / 8 > bytes) return Misuse::Outside;
  return std::nullopt;
}

uint64_t ClearMemory::load(uint64_t address, unsigned width) const {
  const uint32_t number = isa::object_of(address);
  const isa::Elements& elements =
      is_variable(number) ? variables_[number - 1] : allocations_.at(number).words;
  const unsigned each = element_width(number);
  uint64_t value = 0;
  for (unsigned done = 0; done < width;) {
    const uint64_t bit = 8 * isa::offset_of(address) + done;
    value |= elements[bit / each] >> bit % each << done;
    done += each - bit % each;
  }
  return value & isa::all_ones(width);
}

void ClearMemory::store(uint64_t address, unsigned width, uint64_t value) {
  const uint32_t number = isa::object_of(address);
  isa::Elements& elements = is_variable(number) ? variables_[number - 1] : allocations_.at(number).words;
  const unsigned each = element_width(number);
  for (unsigned done = 0; done < width;) {
    const uint64_t bit = 8 * isa::offset_of(address) + done;
    const unsigned count = std::min<unsigned>(each - bit % each, width - done);
    const uint64_t mask = isa::all_ones(count) << bit % each;
    uint64_t& element = elements[bit / each];
    element = (element & ~mask) | (value >> done << bit % each & mask);
    done += count;
  }
}

std::optional<uint64_t> ClearMemory::allocate(uint64_t bytes, bool on_stack) {
  if (bytes > isa::kMaxVariableBytes - bytes_ || next_number_ == UINT32_MAX) return std::nullopt;
  bytes_ += bytes;
  allocations_[next_number_] = {isa::Elements((bytes + 7) / 8), static_cast<uint32_t>(bytes), on_stack};
  return isa::start_of_object(next_number_++);
}

std::optional<uint32_t> ClearMemory::size_at(uint64_t address, bool on_stack) const {
  const auto found = allocations_.find(isa::object_of(address));
  if (found == allocations_.end() || isa::offset_of(address) != 0 || found->second.on_stack != on_stack)
    return std::nullopt;
  return found->second.bytes;
}

bool ClearMemory::release(uint64_t address, bool on_stack) {
  const std::optional<uint32_t> bytes = size_at(address, on_stack);
  if (!bytes) return false;
  bytes_ -= *bytes;
  allocations_.erase(isa::object_of(address));
  return true;
}

}  // namespace lutra::vm
