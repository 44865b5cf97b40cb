#include "vm/plan/speed.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "runtime/kernels/kernels.h"
#include "vm/plan/plan.h"
#include "vm/stopwatch.h"

namespace lutra::vm {
namespace {

/// The quickest of many short rounds, so that some fall where nothing else disturbs the core.
double time_of_transform() {
  constexpr double kPatienceSeconds = 0.03;
  constexpr int kTransforms = 2;
  constexpr int kFewestRounds = 1024;  // One round that is descheduled may use up all the patience.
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
  return least;
}

}  // namespace

double measure_slowness() {
  constexpr double kFittedSeconds = 0.63e-6;
  // A virtual core that shares its real one slows the transform far more than it slows a run.
  std::vector<double> times(std::min(4, tbb::this_task_arena::max_concurrency()));
  tbb::parallel_for(size_t{0}, times.size(), [&](size_t core) { times[core] = time_of_transform(); });
  return std::ranges::min(times) / kFittedSeconds;
}

}  // namespace lutra::vm
