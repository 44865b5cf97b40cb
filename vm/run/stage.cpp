#include "vm/run/stage.h"

#include <algorithm>

#include "runtime/table_backend.h"
#include "vm/backends/rounds.h"
#include "vm/plan/cost.h"

namespace lutra::vm {
namespace {

/// Records run together until their live values would take this much; more if that fills a batch.
constexpr size_t kLaneMemory = size_t{256} << 20, kBatchMemory = size_t{2} << 30;

}  // namespace

Stage::Stage(Plan plan, const runtime::lhe::NoiseModel& noise, unsigned threads) : threads_(threads) {
  for (Plan& part : split_into_rounds(std::move(plan))) {
    Dependencies dependencies(part);
    Report cost = part.batched ? Report{} : cost_of(part, dependencies, noise, threads);
    parts_.push_back({std::move(part), std::move(dependencies), std::move(cost)});
  }
}

size_t Stage::lanes_for(const Part& part) const {
  const size_t fit = kLaneMemory / std::max<size_t>(1, part.dependencies.peak_bytes);
  return std::clamp<size_t>(fit, 1, threads_ * runtime::lhe::Evaluator::kMaxBatch);
}

size_t Stage::lanes() const {
  size_t batch = 0;
  size_t bytes = 1;
  for (const Part& part : parts_) {
    if (!part.plan.batched) continue;
    bytes = std::max(bytes, part.dependencies.peak_bytes);
    for (const Step& step : part.plan.steps)
      batch = std::max(batch, part.plan.catalogue[step.backend].limits().batch);
  }
  return batch == 0 ? lanes_for(parts_.front()) : std::clamp<size_t>(kBatchMemory / bytes, 1, batch);
}

Report Stage::cost_of_part(const Part& part, uint64_t records) const {
  if (part.plan.batched) return cost_of_batch(part.plan, records, threads_);
  Report report;
  report.add(part.cost, records);
  if (records == 1 || report.total.seconds == 0) return report;
  const size_t lanes = std::min<uint64_t>(records, lanes_for(part));
  const double share = predict_time(part.plan, part.dependencies, threads_, lanes) /
                       (part.cost.total.seconds * static_cast<double>(lanes));
  report.total.seconds *= share;
  for (auto& [number, line] : report.lines) line.seconds *= share;
  return report;
}

Report Stage::cost(uint64_t records) const {
  // More records than fill a batch run as several.
  const uint64_t full = parts_.size() == 1 ? records : std::min<uint64_t>(records, lanes());
  Report report;
  for (const Part& part : parts_) {
    report.add(cost_of_part(part, full), records / full);
    if (records % full != 0) report.add(cost_of_part(part, records % full));
  }
  return report;
}

void Stage::run(Executor& executor, std::span<Executor::Lane> lanes, const Executor::Sink& sink,
                const std::stop_token& stop, const std::function<void(double)>& progress) const {
  std::vector<double> ends;  // In predicted seconds.
  for (const Part& part : parts_) {
    const double seconds = progress && parts_.size() > 1 ? cost_of_part(part, lanes.size()).total.seconds : 1;
    ends.push_back((ends.empty() ? 0 : ends.back()) + seconds);
  }
  for (size_t number = 0; number < parts_.size(); ++number) {
    const Part& part = parts_[number];
    const double start = number == 0 ? 0 : ends[number - 1];
    const size_t groups = part.plan.batched ? 1 : (lanes.size() + lanes_for(part) - 1) / lanes_for(part);
    for (size_t group = 0; group < groups; ++group) {
      const size_t first = lanes.size() * group / groups;
      const auto within = [&](double done) {
        const double of_part = (static_cast<double>(group) + done) / static_cast<double>(groups);
        progress((start + of_part * (ends[number] - start)) / ends.back());
      };
      executor.run(
          part.plan, part.dependencies, lanes.subspan(first, lanes.size() * (group + 1) / groups - first),
          [&](size_t lane, size_t page, runtime::lhe::Term term) { sink(first + lane, page, term); }, stop,
          progress ? within : std::function<void(double)>());
    }
  }
}

}  // namespace lutra::vm
