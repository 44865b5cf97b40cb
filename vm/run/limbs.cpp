// The executor's steps on the table backends.
#include <fmt/core.h>

#include <algorithm>

#include "lutra/error.h"
#include "runtime/crossing.h"
#include "vm/run/executor.h"
#include "vm/stopwatch.h"

namespace lutra::vm {

void Executor::enter(const Step& step, step::Enter enter, uint32_t lane) {
  std::vector<runtime::Levels> bits;
  for (const Turned operand : plan_->operands_of(step)) {
    const bool in_block = (enter.from_blocks >> bits.size() & 1) != 0;
    bits.push_back(
        {term(operand, lane), in_block ? runtime::Levels::kBlockStride : runtime::Levels::kLiftStride});
  }
  const double scale =
      plan_->catalogue[enter.backend].entry_scale(plan_->tables[enter.table]->input_bits(), enter.shift);
  slot(step.result, lane).data = new runtime::Limb(runtime::enter(bits, scale, key_.parameters().selector));
}

/// The tasks have one backend.
void Executor::evaluate_tables(std::span<const Task> tasks) {
  const Stopwatch stopwatch;
  const Backend backend = plan_->steps[tasks[0].step].as<step::Table>()->backend;
  if (!key_.has(backend)) {
    throw Error(fmt::format("the server key lacks the {0} backend; add it with keygen --backend {0}",
                            name_of(backend)));
  }
  std::vector<std::vector<const runtime::Limb*>> inputs(tasks.size());
  std::vector<std::vector<runtime::TableJob::Result>> results(tasks.size());
  std::vector<runtime::TableJob> jobs;
  for (size_t job = 0; job < tasks.size(); ++job) {
    const Step& step = plan_->steps[tasks[job].step];
    for (const Turned operand : plan_->operands_of(step))
      inputs[job].push_back(static_cast<const runtime::Limb*>(slot(operand.index, tasks[job].lane).data));
    for (uint32_t index = step.result; index < step.result + step.result_count; ++index) {
      runtime::TableJob::Result& result = results[job].emplace_back();
      void*& data = slot(index, tasks[job].lane).data;
      if (plan_->slots[index] == Form::Limb) {
        data = result.limb = new runtime::Limb;
      } else {
        data = result.digit = leaves_.take();
      }
    }
    jobs.push_back({plan_->tables[step.as<step::Table>()->table].get(), inputs[job], results[job]});
  }
  const uint64_t bootstraps = key_.get<runtime::TableBackend>(backend).evaluate(jobs);
  finish_together(tasks, bootstraps, stopwatch.seconds());
}

/// One pass at a time, so that a stop is soon noticed.
void Executor::evaluate_batches(const std::stop_token& stop, const std::function<void(double)>& progress) {
  std::map<Backend, std::vector<Task>> tasks;
  for (uint32_t step = 0; step < plan_->steps.size(); ++step) {
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane)
      tasks[plan_->steps[step].as<step::Table>()->backend].push_back({step, lane});
  }
  size_t done = 0;
  for (const auto& [backend, all] : tasks) {
    const size_t batch = plan_->catalogue[backend].limits().batch;
    for (std::span<const Task> left = all; !left.empty();) {
      if (stop.stop_requested()) throw Stopped("stopped");
      const size_t count = std::min(batch, left.size());
      evaluate_tables(left.first(count));
      left = left.subspan(count);
      done += count;
      if (progress)
        progress(static_cast<double>(done) / static_cast<double>(plan_->steps.size() * lanes_.size()));
    }
  }
}

}  // namespace lutra::vm
