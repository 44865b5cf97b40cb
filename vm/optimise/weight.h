#pragma once

#include <bit>
#include <cstdint>

namespace lutra::vm {

/// A multiple of a bit in a sum, modulo 2^128: the whole product of two 64-bit words fits.
using Weight = unsigned __int128;
inline constexpr unsigned kMostColumns = 128;

constexpr Weight weight_of_column(unsigned column) { return Weight{1} << column; }
constexpr Weight low_columns(unsigned count) {
  return count >= kMostColumns ? ~Weight{0} : weight_of_column(count) - 1;
}
constexpr bool is_negative(Weight weight) { return weight >> (kMostColumns - 1) != 0; }
constexpr unsigned columns_set(Weight weight) {
  return std::popcount(static_cast<uint64_t>(weight)) + std::popcount(static_cast<uint64_t>(weight >> 64));
}
/// Of a weight that is not 0.
constexpr unsigned lowest_column(Weight weight) { return columns_set(~weight & (weight - 1)); }
constexpr unsigned columns_needed(Weight weight) {
  const auto high = static_cast<uint64_t>(weight >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(weight));
}

/// Calls `visit(column, negative)` for the fewest powers of two that make up `weight` modulo 2^columns.
template <class Visit>
constexpr void for_each_signed_bit(Weight weight, unsigned columns, const Visit& visit) {
  for (Weight rest = weight; (rest &= low_columns(columns)) != 0;) {
    const unsigned column = lowest_column(rest);
    const auto run = static_cast<unsigned>(rest >> column);
    const bool negative = (run & 7) == 7 || ((run & 3) == 3 && column + 2 == columns);
    visit(column, negative);
    rest += negative ? weight_of_column(column) : -weight_of_column(column);
  }
}

}  // namespace lutra::vm
