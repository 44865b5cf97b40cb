#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <vector>

#include "vm/run/compiled_job.h"
#include "vm/run/executor.h"

namespace lutra::vm {

/// The records one after another, placed by `next_place`, each with its outputs in order.
struct Results {
  Layout layout;
  runtime::lhe::Bundle bundle;
  Report report;  ///< Its work is what the executor counted.
};

/// A group of records part of the way through. It depends on the order in which the tracer advances paths
/// and on what it finds to be secret, and not on how they were planned. The caller binds it to the program,
/// the key and the inputs.
struct Snapshot {
  uint64_t steps = 0;
  uint32_t bytes = 0;  ///< Of each record.
  runtime::lhe::Bundle bundle;
  Report report;      ///< Of this group so far.
  bool facts = true;  ///< As in the job that it is of, and that it must be resumed with.
};

struct Control {
  /// On a stop the last finished window is saved, if there is one and `save` is set, and `Stopped` is thrown.
  std::stop_token stop;
  /// The fraction of the group that is done; from any thread, but one at a time.
  std::function<void(double)> progress;
  std::function<void(const Snapshot&)> save;
  double save_seconds = 60;
  /// One that does not fit the program and the group is refused with a `FileError` that names no file.
  const Snapshot* resume = nullptr;
};

/// Runs the job for each of `records`, in the caller's TBB arena. Their refreshes share passes over the key.
Results evaluate(CompiledJob& job, Executor& executor, std::span<const Record> records,
                 const Control& control = {});

/// The same, but consecutive records, `sizes` of them each, get results that hold nothing of the others. The
/// first has the report of all.
std::vector<Results> evaluate_apart(CompiledJob& job, Executor& executor, std::span<const Record> records,
                                    std::span<const uint32_t> sizes, const Control& control = {});

/// How many records to evaluate together.
struct GroupSize {
  size_t least = 1;  ///< As many as keep the threads busy and fill a batch backend's pass.
  size_t best = 1;   ///< A multiple of that.
};

/// For about `seconds` of work. Snapshots are taken only between windows, so short programs need small
/// groups.
GroupSize group_size(CompiledJob& job, double seconds, const std::stop_token& stop = {});

}  // namespace lutra::vm
