#include "vm/plan/speed.h"

#include <algorithm>

#include "runtime/kernels/kernels.h"
#include "vm/plan/plan.h"
#include "vm/stopwatch.h"

namespace lutra::vm {

double measure_slowness() {
  constexpr double kFittedSeconds = 0.62e-6;
  constexpr double kPatienceSeconds = 0.03;  // Long enough to outlast a busy neighbour.
  constexpr int kTransforms = 24;
  alignas(64) const std::array<double, kDegree> polynomial = {};
  alignas(64) std::array<double, kDegree> spectrum;
  double least = 1;
  for (const Stopwatch all; all.seconds() < kPatienceSeconds;) {
    const Stopwatch stopwatch;
    for (int i = 0; i < kTransforms; ++i)
      runtime::kernels().forward(kDegree, polynomial.data(), spectrum.data());
    least = std::min(least, stopwatch.seconds() / kTransforms);
  }
  return least / kFittedSeconds;
}

}  // namespace lutra::vm
