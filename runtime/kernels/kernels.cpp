#include "runtime/kernels/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "lutra/error.h"
#include "runtime/kernels/workspace.h"

// Vectors of unknown size cannot be members of a struct, and SSSE3 would add only compile time.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lutra::runtime::HWY_NAMESPACE {

// clang-format off
#include "runtime/kernels/vector-inl.h"

#include "runtime/kernels/all-inl.h"
#include "runtime/kernels/row_sum-inl.h"
// clang-format on

Kernels target_kernels() {
  return make_kernels(hwy::TargetName(HWY_TARGET), sum_rows<uint32_t>, sum_rows<float>);
}

}  // namespace lutra::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lutra::runtime {

std::span<const Kernels> supported_kernels() {
  static const std::vector<Kernels> supported = [] {
    struct Target {
      int64_t bit;
      Kernels (*make)();
    };
    const std::array<Target, 4> targets = {{{HWY_AVX3, HWY_CHOOSE_AVX3(target_kernels)},
                                            {HWY_AVX2, HWY_CHOOSE_AVX2(target_kernels)},
                                            {HWY_SSE4, HWY_CHOOSE_SSE4(target_kernels)},
                                            {HWY_NEON, HWY_CHOOSE_NEON(target_kernels)}}};
    std::vector<Kernels> list;
    for (const Target& target : targets) {
      const bool runs = (hwy::SupportedTargets() & target.bit) != 0;
      if (target.make && runs && target.bit != HWY_STATIC_TARGET) list.push_back(target.make());
    }
    list.push_back(HWY_STATIC_DISPATCH(target_kernels)());
    std::ranges::sort(list, std::greater(), &Kernels::lanes);
    return list;
  }();
  return supported;
}

const Kernels& kernels() {
  static const Kernels* const chosen = [] {
    const char* wanted = std::getenv("LUTRA_SIMD");
    if (wanted == nullptr || *wanted == 0) return supported_kernels().data();
    std::string names;
    for (const Kernels& target : supported_kernels()) {
      if (strcasecmp(target.name, wanted) == 0) return &target;
      names += std::string(" ") + target.name;
    }
    throw Error(std::string("LUTRA_SIMD is '") + wanted + "', but this processor runs only:" + names);
  }();
  return *chosen;
}

}  // namespace lutra::runtime
#endif
