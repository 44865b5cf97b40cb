#pragma once

#include <cstdint>

namespace lutra::vm {

/// Folds `value` into a hash whose every bit depends on all that went in.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

template <class... Values>
constexpr uint64_t hash_of(Values... values) {
  uint64_t hash = 0x243f6a8885a308d3;
  ((hash = mix(hash, static_cast<uint64_t>(values))), ...);
  return hash;
}

}  // namespace lutra::vm
