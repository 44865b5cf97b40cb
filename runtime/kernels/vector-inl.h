// The vector operations that the kernels are written in, for the current Highway target.
// Like every -inl.h file here, it is included once for each target, inside that target's namespace.

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Doubles>;
inline constexpr size_t kLanes = hn::MaxLanes(Doubles());

HWY_INLINE Vector splat(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE Vector load(const double* from) { return hn::LoadU(Doubles(), from); }
HWY_INLINE void store(Vector value, double* to) { hn::StoreU(value, Doubles(), to); }

/// Loads a value that is used twice. The compiler would otherwise read it from memory both times.
HWY_INLINE Vector load_once(const double* from) {
  Vector value = load(from);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  asm("" : "+v"(value.raw));
#endif
  return value;
}

/// a * b + c
HWY_INLINE Vector mul_add(Vector a, Vector b, Vector c) { return hn::MulAdd(a, b, c); }

/// c - a * b
HWY_INLINE Vector neg_mul_add(Vector a, Vector b, Vector c) { return hn::NegMulAdd(a, b, c); }

/// To the nearest integer, ties to even.
HWY_INLINE Vector nearest(Vector value) { return hn::Round(value); }

/// Swaps the lanes of `a` whose number has the bit `kBit` with the lanes of `b` whose number lacks it.
template <size_t kBit, class V>
HWY_INLINE void exchange([[maybe_unused]] V& a, [[maybe_unused]] V& b) {
#if HWY_TARGET != HWY_SCALAR
  const hn::DFromV<V> tag;
  const V first = a;
  if constexpr (kBit == 1) {
    a = hn::InterleaveLower(tag, first, b);
    b = hn::InterleaveUpper(tag, first, b);
  } else if constexpr (2 * kBit == kLanes) {
    a = hn::ConcatLowerLower(tag, b, first);
    b = hn::ConcatUpperUpper(tag, b, first);
  } else {
    a = hn::OddEvenBlocks(hn::SwapAdjacentBlocks(b), first);
    b = hn::OddEvenBlocks(b, hn::SwapAdjacentBlocks(first));
  }
#endif
}
