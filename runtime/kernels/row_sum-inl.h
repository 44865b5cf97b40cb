// Sums of multiples of rows, in 32-bit words or floats.

template <class T>
using RowLanes = hn::CappedTag<T, kRowUnit / 2>;

template <class V>
HWY_INLINE V add_multiple(V sum, V factor, V row) {
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(factor, row, sum);
  } else {
    return sum + factor * row;
  }
}

/// Adds the rows [first, last) to two vectors of each of `kMembers` sums.
template <size_t kMembers, class T>
HWY_INLINE void sum_tile(const RowSum<T>& sum, size_t first, size_t last, size_t member, size_t column) {
  const RowLanes<T> tag;
  const size_t lanes = hn::Lanes(tag);
  T* out = sum.out + member * sum.width + column;
  hn::Vec<RowLanes<T>> totals[2 * kMembers];
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kMembers; ++i) totals[i] = hn::Zero(tag);
  for (size_t row = first; row < last; ++row) {
    const T* values = sum.rows + row * sum.width + column;
    const auto left = hn::Load(tag, values), right = hn::Load(tag, values + lanes);
#pragma GCC unroll 4
    for (size_t i = 0; i < kMembers; ++i) {
      const auto factor = hn::Set(tag, sum.factors[(member + i) * sum.count + row]);
      totals[2 * i] = add_multiple(totals[2 * i], factor, left);
      totals[2 * i + 1] = add_multiple(totals[2 * i + 1], factor, right);
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kMembers; ++i) {
    T* to = out + i / 2 * sum.width + i % 2 * lanes;
    hn::Store(hn::Load(tag, to) + totals[i], tag, to);
  }
}

template <class T>
void sum_rows(const RowSum<T>& given) {
  constexpr size_t kBand = 32;  // rows whose cache lines serve the whole batch
  const RowSum<T> sum = given;  // a copy, which the stores cannot alias
  const size_t step = 2 * hn::Lanes(RowLanes<T>());
  for (size_t first = 0; first < sum.count; first += kBand) {
    const size_t last = std::min(first + kBand, sum.count);
    const T* next_band = sum.rows + last * sum.width;
    for (size_t column = 0; column < sum.width; column += step) {
      for (size_t i = 0; i < kBand * step; i += kRowUnit) __builtin_prefetch(next_band + column * kBand + i);
      size_t member = 0;
      for (; member + 4 <= sum.batch; member += 4) sum_tile<4>(sum, first, last, member, column);
      for (; member + 2 <= sum.batch; member += 2) sum_tile<2>(sum, first, last, member, column);
      if (member < sum.batch) sum_tile<1>(sum, first, last, member, column);
    }
  }
}
