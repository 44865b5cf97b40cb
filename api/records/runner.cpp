#include "api/records/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lutra/cluster.h"
#include "lutra/error.h"
#include "runtime/registry.h"
#include "vm/backends/choose.h"
#include "vm/stopwatch.h"

namespace lutra::api {

vm::Dispatch dispatch_for(const runtime::ServerKey& key, uint64_t records, const RunOptions& options) {
  const uint64_t ranks = options.cluster != nullptr ? options.cluster->size() : 1;
  vm::Dispatch dispatch{.records = options.fold ? 1 : (records + ranks - 1) / ranks};
  for (const runtime::BackendEntry& entry : runtime::registered_backends()) {
    if (entry.quotes && key.has(entry.backend)) dispatch.candidates.push_back(entry.backend);
  }
  // With nothing to choose, runs of any number of records can share their plans.
  return vm::contenders(dispatch).empty() ? vm::Dispatch() : dispatch;
}

Runner::Runner(const Program& program, const runtime::ServerKey& key, Joiner& joiner,
               const MachineOptions& machine, const RunOptions& options)
    : plans_(program.plans()),
      key_(key),
      options_(options),
      grouper_(program.object(), joiner, machine, {options.fold, dispatch_for(key, joiner.count(), options)}),
      executor_(key) {}

void Runner::run(WorkQueue& queue, std::shared_ptr<const Batch> folded) {
  grouper_.feed(std::move(folded));
  // Among ranks, the record that comes next here stands in for those that will be assigned.
  const auto wanted = [&] {
    return options_.cluster != nullptr && grouper_.position() < grouper_.count()
               ? group_size()
               : ChunkSize{grouper_.count()};
  };
  while (const std::optional<Chunk> chunk = queue.take(wanted())) {
    grouper_.skip_to(chunk->first);
    const vm::Snapshot* resumed = chunk->snapshot ? &*chunk->snapshot : nullptr;
    for (const uint64_t end = chunk->first + chunk->records; grouper_.position() < end; resumed = nullptr) {
      if (options_.stop.stop_requested()) throw Stopped("the run was stopped");
      const uint64_t first = grouper_.position();
      const RecordGroup group = next_group(end - first, resumed);
      vm::Results results = evaluate(queue, first, group, resumed);
      report_.add(results.report);
      Batch batch{static_cast<uint32_t>(group.lanes.size()), as_stored(std::move(results.layout)),
                  std::move(results.bundle)};
      if (options_.fold) grouper_.feed(std::make_shared<const Batch>(batch));
      queue.put({first, group.records, std::move(batch)}, report_);
      if (options_.progress) options_.progress(static_cast<double>(queue.finished()) / grouper_.count());
    }
  }
}

vm::CompiledJob& Runner::compile(const vm::Job& job) {
  const vm::Stopwatch stopwatch;
  if (!job_ || job_->job() != job) job_ = plans_.compile(job, key_.parameters(), options_.stop);
  report_.planning_seconds += stopwatch.seconds();
  return *job_;
}

ChunkSize Runner::group_size() {
  const uint64_t most = grouper_.most_records();
  if (options_.fold || most == 1) return {most};
  const double seconds =
      options_.checkpoint.empty() ? kGroupSeconds : std::min(kGroupSeconds, options_.checkpoint_seconds / 2);
  vm::CompiledJob& job = compile(grouper_.peek_job());
  const vm::Stopwatch stopwatch;
  const vm::GroupSize size = vm::group_size(job, seconds, options_.stop);
  report_.planning_seconds += stopwatch.seconds();
  return {std::min<uint64_t>(most, size.best), size.least};
}

RecordGroup Runner::next_group(uint64_t left, const vm::Snapshot* resumed) {
  RecordGroup group = grouper_.take(resumed || left == 1 ? left : std::min(left, group_size().most));
  if (!resumed) return group;
  if (group.records < left)
    throw FileError(options_.checkpoint +
                    ": invalid contents: a snapshot is of records that do not run alike");
  group.job.facts = resumed->facts;
  return group;
}

vm::Results Runner::evaluate(WorkQueue& queue, uint64_t first, const RecordGroup& group,
                             const vm::Snapshot* resumed) {
  vm::Control control = {
      .stop = options_.stop, .save_seconds = options_.checkpoint_seconds, .resume = resumed};
  if (options_.progress) {
    control.progress = [&](double fraction) {
      options_.progress((queue.finished() + fraction * group.records) / grouper_.count());
    };
  }
  bool is_saving = false;
  if (!options_.checkpoint.empty()) {
    control.save = [&](const vm::Snapshot& snapshot) {
      is_saving = true;
      queue.put({first, group.records, snapshot}, {});
    };
  }
  vm::CompiledJob& job = compile(group.job);
  try {
    return vm::evaluate(job, executor_, group.lanes, control);
  } catch (const FileError& error) {
    // The evaluation does not know which file its snapshot came from.
    if (!resumed || is_saving) throw;
    throw FileError(fmt::format("{}: invalid contents: {}", options_.checkpoint, error.what()));
  }
}

}  // namespace lutra::api
