#pragma once

#include <algorithm>
#include <cstdint>

namespace lutra::vm {

/// What is known of a word's value. The default knows nothing, at any width.
struct Facts {
  uint64_t zeros = 0, ones = 0;               ///< The bits that are known to be 0, and to be 1.
  uint64_t lowest = 0, highest = UINT64_MAX;  ///< Read as unsigned.
  int64_t signed_lowest = INT64_MIN, signed_highest = INT64_MAX;  ///< Read as signed, at the word's width.

  bool operator==(const Facts&) const = default;
};

/// What holds of a value that satisfies one of the two.
constexpr Facts join(const Facts& a, const Facts& b) {
  return {a.zeros & b.zeros,
          a.ones & b.ones,
          std::min(a.lowest, b.lowest),
          std::max(a.highest, b.highest),
          std::min(a.signed_lowest, b.signed_lowest),
          std::max(a.signed_highest, b.signed_highest)};
}

}  // namespace lutra::vm
