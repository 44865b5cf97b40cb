#include "runtime/core/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>

namespace lutra::runtime {

void parallel_ranges(size_t count, const std::function<void(size_t, size_t)>& work) {
  // A single item is not worth starting threads for.
  if (count == 1) work(0, 1);
  if (count <= 1) return;
  const size_t ranges = std::min<size_t>(count, 4 * tbb::this_task_arena::max_concurrency());
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, ranges,
                      [&](size_t i) { work(count * i / ranges, count * (i + 1) / ranges); });
  });
}

uint64_t parallel_sum(size_t count, const std::function<uint64_t(size_t)>& work) {
  std::atomic<uint64_t> sum = 0;
  parallel_ranges(count, [&](size_t first, size_t last) {
    for (size_t item = first; item < last; ++item) sum += work(item);
  });
  return sum;
}

void with_helper(const std::function<void()>& lead, const std::function<void()>& help) {
  tbb::this_task_arena::isolate([&] {
    tbb::task_group group;
    group.run([&] { help(); });
    group.run_and_wait([&] { lead(); });
  });
}

}  // namespace lutra::runtime
