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
  constexpr int kFewestRounds = 64;  // One round that is descheduled may use up all the patience.
  alignas(64) const std::array<double, kDegree> polynomial = {};
  alignas(64) std::array<double, kDegree> spectrum;
  double least = 1;
  const Stopwatch all;
  for (int round = 0; round < kFewestRounds || all.seconds() < kPatienceSeconds; ++round) {
    const Stopwatch stopwatch;
    for (int i = 0; i < kTransforms; ++i)
      runtime::kernels().forward(kDegree, polynomial.data(), spectrum.data());
    least = std::min(least, stopwatch.seconds() / kTransforms);
  }
  return least / kFittedSeconds;
}

}  // namespace lutra::vm
