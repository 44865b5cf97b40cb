#include "vm/plan/stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "lutra/error.h"
#include "runtime/table_backend.h"
#include "vm/plan/cost.h"
#include "vm/plan/rounds.h"

namespace lutra::vm {
namespace {

/// Records run together until their live values would take this much; more if that fills a batch.
constexpr size_t kLaneMemory = size_t{256} << 20, kBatchMemory = size_t{2} << 30;

/// The planner keeps within the limit. If it ever does not, no bound on failure may be given.
void require_within_limit(double variance, uint32_t line, const runtime::lhe::NoiseModel& noise) {
  if (variance <= noise.limit) return;
  throw Error(
      fmt::format("the plan for {} needs the noise of {:.0f} CMuxes, and these parameters allow {:.0f}; this "
                  "is a fault in Lutra, which -O0 may avoid",
                  line == 0 ? "the result" : fmt::format("line {}", line), variance / noise.cmux,
                  noise.limit / noise.cmux));
}

}  // namespace

Stage::Stage(Plan plan, const runtime::lhe::NoiseModel& noise, unsigned threads)
    : threads_(threads), page_noise_(packed_noise(plan, noise)) {
  for (const Step& step : plan.steps) require_within_limit(step.noise(), step.line, noise);
  require_within_limit(page_noise_ + noise.rounding, 0, noise);
  for (Plan& round : split_into_rounds(std::move(plan))) {
    Dependencies dependencies(round);
    Report cost = round.batched ? Report{} : cost_of(round, dependencies, noise, threads);
    rounds_.push_back({std::move(round), std::move(dependencies), std::move(cost)});
  }
}

size_t Stage::lanes_for(const Round& round) const {
  const size_t fit = kLaneMemory / std::max<size_t>(1, round.dependencies.peak_bytes);
  return std::clamp<size_t>(fit, 1, threads_ * runtime::lhe::Evaluator::kMaxBatch);
}

size_t Stage::lanes() const {
  size_t batch = 0;
  size_t bytes = 1;
  for (const Round& round : rounds_) {
    if (!round.plan.batched) continue;
    bytes = std::max(bytes, round.dependencies.peak_bytes);
    for (const Step& step : round.plan.steps)
      batch = std::max(batch, round.plan.catalogue[step.as<step::Table>()->backend].limits().batch);
  }
  return batch == 0 ? lanes_for(rounds_.front()) : std::clamp<size_t>(kBatchMemory / bytes, 1, batch);
}

Report Stage::cost_of_round(const Round& round, uint64_t records) const {
  if (round.plan.batched) return cost_of_batch(round.plan, records, threads_);
  Report report;
  report.add(round.cost, records);
  if (records == 1 || report.total.seconds == 0) return report;
  const size_t lanes = std::min<uint64_t>(records, lanes_for(round));
  const double share = predict_time(round.plan, round.dependencies, threads_, lanes) /
                       (round.cost.total.seconds * static_cast<double>(lanes));
  report.total.seconds *= share;
  for (auto& [number, line] : report.lines) line.seconds *= share;
  return report;
}

Report Stage::cost(uint64_t records) const {
  // More records than fill a batch run as several.
  const uint64_t full = rounds_.size() == 1 ? records : std::min<uint64_t>(records, lanes());
  Report report;
  for (const Round& round : rounds_) {
    report.add(cost_of_round(round, full), records / full);
    if (records % full != 0) report.add(cost_of_round(round, records % full));
  }
  return report;
}

size_t Stage::bytes() const {
  const auto size_of = [](const auto& items) { return items.capacity() * sizeof(items[0]); };
  size_t total = sizeof(Stage);
  for (const auto& [plan, dependencies, cost] : rounds_) {
    total += sizeof(Round) + size_of(plan.steps) + size_of(plan.operands) + size_of(plan.plains) +
             size_of(plan.slots) + size_of(dependencies.steps) + size_of(dependencies.users) +
             size_of(dependencies.reads);
    for (const auto& table : plan.tables) total += table->outputs.size() << table->input_bits();
  }
  for (const auto& form : rounds_.front().plan.forms) total += size_of(*form);
  return total;
}

}  // namespace lutra::vm
