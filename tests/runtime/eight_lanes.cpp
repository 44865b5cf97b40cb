// The kernels at the width of AVX-512, on any processor.

#include <hwy/base.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/workspace.h"

// Inlining vectors of plain doubles would take minutes to compile.
#undef HWY_INLINE
#define HWY_INLINE inline

namespace lutra::runtime::test {
namespace eight_lanes {

inline constexpr size_t kLanes = 8;

struct Vector {
  std::array<double, kLanes> lanes;
};

template <class Lane>
HWY_NOINLINE Vector each_lane(const Lane& lane) {
  Vector result;
  for (size_t i = 0; i < kLanes; ++i) result.lanes[i] = lane(i);
  return result;
}

Vector splat(double value) {
  return each_lane([&](size_t) { return value; });
}
Vector load(const double* from) {
  return each_lane([&](size_t i) { return from[i]; });
}
Vector load_once(const double* from) { return load(from); }
void store(const Vector& value, double* to) { std::memcpy(to, &value, sizeof value); }
Vector operator+(const Vector& a, const Vector& b) {
  return each_lane([&](size_t i) { return a.lanes[i] + b.lanes[i]; });
}
Vector operator-(const Vector& a, const Vector& b) {
  return each_lane([&](size_t i) { return a.lanes[i] - b.lanes[i]; });
}
Vector operator*(const Vector& a, const Vector& b) {
  return each_lane([&](size_t i) { return a.lanes[i] * b.lanes[i]; });
}
Vector mul_add(const Vector& a, const Vector& b, const Vector& c) { return a * b + c; }
Vector neg_mul_add(const Vector& a, const Vector& b, const Vector& c) { return c - a * b; }
Vector nearest(const Vector& value) {
  return each_lane([&](size_t i) { return std::rint(value.lanes[i]); });
}

template <size_t kBit>
void exchange(Vector& a, Vector& b) {
  for (size_t i = 0; i < kLanes; ++i) {
    if ((i & kBit) != 0) std::swap(a.lanes[i], b.lanes[i - kBit]);
  }
}

#include "runtime/kernels/all-inl.h"

}  // namespace eight_lanes

Kernels eight_lane_kernels() { return eight_lanes::make_kernels("eight emulated lanes", nullptr, nullptr); }

}  // namespace lutra::runtime::test
