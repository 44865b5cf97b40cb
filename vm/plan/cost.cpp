#include "vm/plan/cost.h"

#include <algorithm>
#include <cmath>

#include "runtime/table_backend.h"
#include "vm/overloaded.h"

namespace lutra::vm {
namespace {

// Like those in the header.
constexpr double kPublicCmuxTime = 14e-6, kAddTime = 2e-6, kTraceTime = 90e-6, kInputTime = 40e-6;
constexpr double kExpandByteTime = 100e-6, kTwoCoreRefreshTime = 6.6e-3, kEnterBitTime = 3e-6;

runtime::TableQuote quote_of(const Plan& plan, step::Table table) {
  return plan.catalogue[table.backend].quote(std::array{runtime::TableUse{plan.tables[table.table].get()}});
}

void add_bootstrap_risk(const Plan& plan, Backend backend, uint64_t bootstraps, Report& report) {
  report.risk(plan.catalogue[backend].limits().log2_failure + std::log2(bootstraps));
}

double time_of_refreshes(uint32_t count, unsigned threads) {
  if (count == 1 && threads > 1) return kTwoCoreRefreshTime;
  const double each = std::ceil(static_cast<double>(count) / threads);
  return each * kRefreshTime + std::ceil(each / runtime::lhe::Evaluator::kMaxBatch) * kPassTime;
}

}  // namespace

double time_of(const Plan& plan, const Step& step) {
  const std::span<const Turned> operands = plan.operands_of(step);
  const auto count = static_cast<double>(operands.size());
  return std::visit(
      Overloaded{[](step::Page) { return kInputTime; }, [](step::Block) { return kInputTime; },
                 [&](step::Expand) { return kExpandByteTime + kExpandBitTime * step.result_count; },
                 [&](step::Weigh weigh) {
                   return weigh.form == step::Weigh::kNoForm
                              ? kAddTime
                              : weighing_seconds(plan.forms[weigh.form]->size());
                 },
                 [&](step::Cmux) {
                   return operands[1].is_plain && operands[2].is_plain ? kPublicCmuxTime : kCmuxTime;
                 },
                 [&](step::Add) { return kAddTime * count; }, [](step::Trace) { return kTraceTime; },
                 [](step::Refresh) { return kRefreshTime; }, [](step::Lift) { return kRefreshTime; },
                 [&](step::Enter) { return kEnterBitTime * count; },
                 [&](step::Table table) { return quote_of(plan, table).seconds; }},
      step.operation);
}

double packed_noise(const Plan& plan, const runtime::lhe::NoiseModel& noise) {
  // Each digit of the records that share a page leaves a trace's noise on all the others. Those traces may
  // all be of one ciphertext, so their deviations add.
  return plan.page_noise + 1.0 * kDegree * kDegree * noise.trace;
}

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
  for (const Step& step : plan.steps) {
    const auto table = std::get<step::Table>(step.operation);
    uses[table.backend].push_back({plan.tables[table.table].get(), records});
  }
  Report report;
  for (const auto& [backend, tables] : uses) {
    const runtime::TableQuote quote = plan.catalogue[backend].quote(tables);
    report.total.blind_rotations += quote.bootstraps;
    report.total.seconds += quote.seconds / threads;
    add_bootstrap_risk(plan, backend, quote.bootstraps, report);
    // The tables of a batch share its cost evenly.
    for (uint64_t done = 0; const Step& step : plan.steps) {
      if (step.as<step::Table>()->backend != backend) continue;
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
  struct Refreshes {
    uint64_t count = 0;
    double most_noise = 0;
  };
  std::map<double, Refreshes> refreshes;  // By their noise in whole CMuxes.
  std::map<Backend, uint64_t> bootstraps;
  double work = 0;
  for (size_t first = 0, last = 0; first < plan.steps.size(); first = last) {
    Work& line = report.lines[plan.steps[first].line];
    for (; last < plan.steps.size() && plan.steps[last].line == plan.steps[first].line; ++last) {
      const Step& step = plan.steps[last];
      line.cmuxes += step.is<step::Cmux>();
      line.seconds += time_of(plan, step);
      if (const auto* table = step.as<step::Table>()) {
        const uint64_t count = quote_of(plan, *table).bootstraps;
        line.blind_rotations += count;
        bootstraps[table->backend] += count;
      }
      if (!step.rotates()) continue;
      report.conversions += step.is<step::Lift>();
      ++line.blind_rotations;
      Refreshes& alike = refreshes[std::ceil(step.noise() / noise.cmux)];
      alike = {alike.count + 1, std::max(alike.most_noise, step.noise())};
    }
  }
  for (const auto& [number, line] : report.lines) {
    report.total.blind_rotations += line.blind_rotations;
    report.total.cmuxes += line.cmuxes;
    work += line.seconds;
  }
  report.total.seconds = predict_time(plan, dependencies, threads);
  for (auto& [number, line] : report.lines) line.seconds *= report.total.seconds / work;
  for (const auto& [cmuxes, alike] : refreshes)
    report.risk(noise.log2_failure(alike.most_noise) + std::log2(alike.count));
  for (const auto& [backend, count] : bootstraps) add_bootstrap_risk(plan, backend, count, report);
  if (!plan.pages.empty()) {
    report.risk(noise.log2_decryption_failure(packed_noise(plan, noise) + noise.rounding) +
                std::log2(plan.pages.size() * kDegree));
  }
  return report;
}

}  // namespace lutra::vm
