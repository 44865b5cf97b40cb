#include "runtime/amortized/filter.h"

#include <array>
#include <string_view>
#include <utility>

#include "runtime/kernels/kernels.h"

// The targets of the shared kernels.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/amortized/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lutra::runtime::amortized::HWY_NAMESPACE {

// clang-format off
#include "runtime/kernels/vector-inl.h"

#include "runtime/kernels/complex-inl.h"
// clang-format on

/// Ties go to even, so digits have mean zero.
void decompose(unsigned degree, Gadget gadget, const double* polynomial, double* digits) {
  const Vector base = splat(gadget.base);
  for (size_t j = 0; j < degree; j += kLanes) {
    Vector rest = load(polynomial + j);
    Vector digit = nearest(rest);
    for (size_t level = 0; level < gadget.levels; ++level) {
      rest = (rest - digit) * base;
      digit = nearest(rest);
      store(digit, digits + level * degree + j);
    }
  }
}

void set_filter_entry(unsigned degree, size_t rows, size_t row, unsigned output, const double* spectrum,
                      double* matrix) {
  const Vector scale = splat(2.0 / degree);
  for (size_t at = 0; at < degree; at += kComplexWords) {
    const Complex x = load_complex(spectrum + at);
    store(Complex{x.re * scale, x.im * scale}, matrix + 2 * at * rows + (2 * row + output) * kComplexWords);
  }
}

/// Two results at one vector of points: eight independent sums, which keep the multipliers busy. There are
/// too many spectra for the processor to follow, so it asks for their next points itself.
HWY_INLINE void filter_pair(const Filter& filter, const double* const* spectra, size_t at, double* out) {
  constexpr size_t kAhead = 16;
  const double* entries = filter.matrix + 2 * at * filter.rows;
  const Complex zero = {splat(0), splat(0)};
  Quad sums = {zero, zero, zero, zero};
  for (size_t row = 0; row < filter.rows; ++row, entries += 2 * kComplexWords) {
    const Complex mask = load_complex(entries);
    const Complex body = load_complex(entries + kComplexWords);
    const Complex first = load_complex(spectra[row] + at);
    sums.x0 = times_plus(first, mask, sums.x0);
    sums.x1 = times_plus(first, body, sums.x1);
    const Complex second = load_complex(spectra[row + filter.step] + at);
    sums.x2 = times_plus(second, mask, sums.x2);
    sums.x3 = times_plus(second, body, sums.x3);
    __builtin_prefetch(spectra[row + filter.step] + at + kAhead);
  }
  store(sums, out + at, filter.out_gap);
}

void apply_filter(const Filter& filter) {
  for (size_t at = 0; at < filter.degree; at += kComplexWords) {
    for (size_t result = 0; result < filter.count; result += 2) {
      filter_pair(filter, filter.spectra + result * filter.step, at,
                  filter.out + 2 * result * filter.out_gap);
    }
  }
}

FilterKernels target_filter_kernels() { return {decompose, set_filter_entry, apply_filter}; }

}  // namespace lutra::runtime::amortized::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lutra::runtime::amortized {

const FilterKernels& filter_kernels() {
  static const FilterKernels kChosen = [] {
    const std::array<std::pair<int64_t, FilterKernels (*)()>, 4> targets = {
        {{HWY_AVX3, HWY_CHOOSE_AVX3(target_filter_kernels)},
         {HWY_AVX2, HWY_CHOOSE_AVX2(target_filter_kernels)},
         {HWY_SSE4, HWY_CHOOSE_SSE4(target_filter_kernels)},
         {HWY_NEON, HWY_CHOOSE_NEON(target_filter_kernels)}}};
    for (const auto& [bit, make] : targets) {
      if (make != nullptr && std::string_view(hwy::TargetName(bit)) == kernels().name) return make();
    }
    return HWY_STATIC_DISPATCH(target_filter_kernels)();
  }();
  return kChosen;
}

}  // namespace lutra::runtime::amortized
#endif
