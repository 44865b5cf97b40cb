// Sums of multiples of rows, modulo 2^32.

using Words = hn::CappedTag<uint32_t, RowSum::kWidthUnit / 2>;
inline constexpr size_t kWordLanes = hn::MaxLanes(Words());

/// Adds the rows [first, last) to two vectors of each of `kMembers` sums.
template <size_t kMembers>
HWY_INLINE void sum_tile(const RowSum& sum, size_t first, size_t last, size_t member, size_t column) {
  const Words tag;
  uint32_t* out = sum.out + member * sum.width + column;
  hn::Vec<Words> totals[2 * kMembers];
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kMembers; ++i)
    totals[i] = hn::Load(tag, out + i / 2 * sum.width + i % 2 * kWordLanes);
  for (size_t row = first; row < last; ++row) {
    const uint32_t* words = sum.rows + row * sum.width + column;
    const auto left = hn::Load(tag, words), right = hn::Load(tag, words + kWordLanes);
#pragma GCC unroll 4
    for (size_t i = 0; i < kMembers; ++i) {
      const auto factor = hn::Set(tag, static_cast<uint32_t>(sum.factors[(member + i) * sum.count + row]));
      totals[2 * i] = totals[2 * i] + factor * left;
      totals[2 * i + 1] = totals[2 * i + 1] + factor * right;
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kMembers; ++i)
    hn::Store(totals[i], tag, out + i / 2 * sum.width + i % 2 * kWordLanes);
}

inline void sum_rows(const RowSum& given) {
  constexpr size_t kBand = 32;  // rows whose cache lines serve the whole batch
  const RowSum sum = given;     // a copy, which the stores cannot alias
  for (size_t first = 0; first < sum.count; first += kBand) {
    const size_t last = std::min(first + kBand, sum.count);
    const uint32_t* next_band = sum.rows + last * sum.width;
    for (size_t column = 0; column < sum.width; column += 2 * kWordLanes) {
      for (size_t word = 0; word < kBand * 2 * kWordLanes; word += 16) {
        __builtin_prefetch(next_band + column * kBand + word);
      }
      size_t member = 0;
      for (; member + 4 <= sum.batch; member += 4) sum_tile<4>(sum, first, last, member, column);
      for (; member < sum.batch; ++member) sum_tile<1>(sum, first, last, member, column);
    }
  }
}
