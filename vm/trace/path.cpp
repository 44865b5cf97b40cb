#include "vm/trace/path.h"

namespace lutra::vm {

void FirstFault::raise(const Datum& bad, const std::array<Datum, 2>& its_line, Recorder& recorder) {
  if (happened == 1 || bad == 0) return;
  // A path goes on as if its checks had passed, so what it assumes says nothing about its faults.
  const Calculator calculator(recorder);
  for (size_t half = 0; half < line.size(); ++half)
    line[half] = happened == 0 ? its_line[half] : calculator.select(happened, 16, line[half], its_line[half]);
  happened = bad == 1 ? 1 : calculator.apply(isa::Op::Or, 8, happened, bad);
}

Frame& Path::own_frame(size_t depth) {
  std::shared_ptr<Frame>& frame = frames[depth];
  if (frame.use_count() != 1) frame = frame ? std::make_shared<Frame>(*frame) : std::make_shared<Frame>();
  return *frame;
}

}  // namespace lutra::vm
