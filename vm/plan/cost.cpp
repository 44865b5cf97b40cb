#include "vm/plan/cost.h"

#include <algorithm>
#include <cmath>

#include "runtime/lhe/evaluator.h"
#include "runtime/table_backend.h"

namespace lutra::vm {
namespace {

// Seconds on one core of the machine in docs/performance.md, while the other is busy too.
constexpr double kCmuxTime = 22e-6, kPublicCmuxTime = 14e-6, kAddTime = 2e-6, kTraceTime = 90e-6;
constexpr double kExpandByteTime = 100e-6, kExpandBitTime = 170e-6, kInputTime = 40e-6;
/// A batch of refreshes pays once for the pass over the keys.
constexpr double kPassTime = 2.5e-3, kRefreshTime = 6.1e-3, kTwoCoreRefreshTime = 6.6e-3;

constexpr double kEnterBitTime = 3e-6;

runtime::TableQuote quote_of(const Plan& plan, const Step& step) {
  return plan.catalogue[step.backend].quote(std::array{runtime::TableUse{plan.tables[step.table].get()}});
}

void add_bootstrap_risk(const Plan& plan, Backend backend, uint64_t bootstraps, Report& report) {
  report.risk(plan.catalogue[backend].limits().log2_failure + std::log2(bootstraps));
}

double time_of(const Plan& plan, const Step& step) {
  const std::span<const Operand> operands = plan.operands_of(step);
  switch (step.kind) {
    case Step::Kind::Table:
      return quote_of(plan, step).seconds;
    case Step::Kind::Enter:
      return kEnterBitTime * static_cast<double>(operands.size());
    case Step::Kind::Block:
    case Step::Kind::Input:
      return kInputTime;
    case Step::Kind::Expand:
      return kExpandByteTime + kExpandBitTime * step.result_count();
    case Step::Kind::Cmux:
      return operands[1].is_plain && operands[2].is_plain ? kPublicCmuxTime : kCmuxTime;
    case Step::Kind::Add:
      return kAddTime * static_cast<double>(operands.size());
    case Step::Kind::Trace:
      return kTraceTime;
    default:
      return kRefreshTime;
  }
}

double time_of_refreshes(uint32_t count, unsigned threads) {
  if (count == 1 && threads > 1) return kTwoCoreRefreshTime;
  const double each = std::ceil(static_cast<double>(count) / threads);
  return each * kRefreshTime + std::ceil(each / runtime::lhe::Evaluator::kMaxBatch) * kPassTime;
}

}  // namespace

double refresh_seconds() { return kRefreshTime + kPassTime / runtime::lhe::Evaluator::kMaxBatch; }

// Generations follow one another: first the small steps, as parallel as they can be, and then the refreshes.
double predict_time(const Plan& plan, const Dependencies& dependencies, unsigned threads, size_t lanes) {
  std::vector<double> work(dependencies.refreshes.size());
  std::vector<double> longest(work.size());
  std::vector<double> start(plan.steps.size());
  for (uint32_t index = 0; index < plan.steps.size(); ++index) {
    if (plan.steps[index].rotates()) continue;
    const uint32_t generation = dependencies.steps[index].generation;
    const double time = time_of(plan, plan.steps[index]);
    work[generation] += time * static_cast<double>(lanes);
    longest[generation] = std::max(longest[generation], start[index] + time);
    for (const uint32_t user : dependencies.users_of(index)) {
      if (dependencies.steps[user].generation == generation)
        start[user] = std::max(start[user], start[index] + time);
    }
  }
  double total = 0;
  for (size_t generation = 0; generation < work.size(); ++generation) {
    total += std::max(work[generation] / threads, longest[generation]);
    total += time_of_refreshes(dependencies.refreshes[generation] * lanes, threads);
  }
  return total;
}

Report cost_of_batch(const Plan& plan, uint64_t records, unsigned threads) {
  std::map<Backend, std::vector<runtime::TableUse>> uses;
  for (const Step& step : plan.steps) uses[step.backend].push_back({plan.tables[step.table].get(), records});
  Report report;
  for (const auto& [backend, tables] : uses) {
    const runtime::TableQuote quote = plan.catalogue[backend].quote(tables);
    report.total.blind_rotations += quote.bootstraps;
    report.total.seconds += quote.seconds / threads;
    add_bootstrap_risk(plan, backend, quote.bootstraps, report);
    // The tables of a batch share its cost evenly.
    for (uint64_t done = 0; const Step& step : plan.steps) {
      if (step.backend != backend) continue;
      const uint64_t before = quote.bootstraps * done++ / tables.size();
      report.lines[step.line].blind_rotations += quote.bootstraps * done / tables.size() - before;
      report.lines[step.line].seconds += quote.seconds / static_cast<double>(threads * tables.size());
    }
  }
  return report;
}

Report cost_of(const Plan& plan, const Dependencies& dependencies, const runtime::lhe::NoiseModel& noise,
               unsigned threads) {
  Report report{.nodes = plan.nodes};
  std::map<double, uint64_t> refreshes;  // By noise, rounded up to whole CMuxes.
  std::map<Backend, uint64_t> bootstraps;
  double work = 0;
  for (size_t first = 0, last = 0; first < plan.steps.size(); first = last) {
    Work& line = report.lines[plan.steps[first].line];
    for (; last < plan.steps.size() && plan.steps[last].line == plan.steps[first].line; ++last) {
      const Step& step = plan.steps[last];
      line.cmuxes += step.kind == Step::Kind::Cmux;
      line.seconds += time_of(plan, step);
      if (step.kind == Step::Kind::Table) {
        const uint64_t count = quote_of(plan, step).bootstraps;
        line.blind_rotations += count;
        bootstraps[step.backend] += count;
      }
      if (!step.rotates()) continue;
      report.conversions += step.kind == Step::Kind::Lift;
      ++line.blind_rotations;
      ++refreshes[std::min(noise.limit, std::ceil(step.noise / noise.cmux) * noise.cmux)];
    }
  }
  for (const auto& [number, line] : report.lines) {
    report.total.blind_rotations += line.blind_rotations;
    report.total.cmuxes += line.cmuxes;
    work += line.seconds;
  }
  report.total.seconds = predict_time(plan, dependencies, threads);
  for (auto& [number, line] : report.lines) line.seconds *= report.total.seconds / work;
  for (const auto& [variance, count] : refreshes)
    report.risk(noise.log2_failure(variance) + std::log2(count));
  for (const auto& [backend, count] : bootstraps) add_bootstrap_risk(plan, backend, count, report);
  if (!plan.pages.empty()) {
    report.risk(noise.log2_decryption_failure(plan.page_noise + noise.rounding) +
                std::log2(plan.pages.size() * kDegree));
  }
  return report;
}

}  // namespace lutra::vm
