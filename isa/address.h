#pragma once

#include <algorithm>
#include <cstdint>

/// An address has 64 bits: 2^32 times the number of a memory object, plus a signed 32-bit offset in bytes.
/// Object 0 is null, the variables follow in the order declared, and then come allocations.
namespace lutra::isa {

inline constexpr uint8_t kAddressWidth = 64;
inline constexpr int64_t kLowestOffset = INT32_MIN, kHighestOffset = INT32_MAX;

constexpr uint64_t start_of_object(uint32_t number) { return uint64_t{number} << 32; }
constexpr uint64_t address_of_variable(uint32_t variable) { return start_of_object(variable + 1); }
constexpr uint32_t object_of(uint64_t address) { return (address - kLowestOffset) >> 32; }
constexpr int64_t offset_of(uint64_t address) { return static_cast<int32_t>(address); }

/// The meaning of `advance`. The offset stops at its ends, so an address never reaches another object.
constexpr uint64_t advance(uint64_t address, uint64_t bytes) {
  const auto offset = static_cast<int64_t>(offset_of(address) + bytes);
  return start_of_object(object_of(address)) + std::clamp(offset, kLowestOffset, kHighestOffset);
}

}  // namespace lutra::isa
