#include "vm/run/estimate.h"

#include <algorithm>

#include "vm/plan/speed.h"
#include "vm/run/window_stream.h"

namespace lutra::vm {

Estimate estimate(CompiledJob& job, uint64_t records, const std::stop_token& stop) {
  Estimate found;
  for (WindowStream windows(job, {}, stop);;) {
    const std::shared_ptr<const PlannedWindow> window = windows.next();
    const Report cost = window->stage.cost(records);
    found.report.add(cost);
    add_causes(window->stage, window->operations, cost, found.causes);
    if (!window->layout) continue;
    found.report.planning_seconds = windows.planning_seconds();
    found.layout = *window->layout;
    found.layout.noise = window->stage.page_noise() + job.noise().rounding;
    return found;
  }
}

Report on_this_machine(Report report) {
  static const double slowness = measure_slowness();
  for (auto& [line, work] : report.lines) work.seconds *= slowness;
  report.total.seconds = slowness * report.total.seconds + report.planning_seconds;
  return report;
}

Report estimate(Job job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop) {
  const double fresh = runtime::lhe::noise_model(parameters).fresh;
  for (Layout& source : job.sources) source.noise = std::max(source.noise, fresh);
  const uint64_t records = job.dispatch.records;
  CompiledJob compiled(std::move(job), parameters, stop);
  return on_this_machine(estimate(compiled, records, stop).report);
}

}  // namespace lutra::vm
