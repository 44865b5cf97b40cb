#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <stop_token>

#include "runtime/keys.h"
#include "vm/job.h"
#include "vm/report.h"
#include "vm/run/executor.h"

namespace lutra::vm {

/// What `job.dispatch.records` records would take, found with no keys; the seconds are predicted. Refuses
/// what a run would.
Report estimate(const Job& job, const runtime::lhe::Parameters& parameters, std::ostream* dot = nullptr);

/// The records one after another, placed by `next_place`, each with `.output` and `.state` in order.
struct Results {
  Layout layout;
  runtime::lhe::Bundle bundle;
};

/// A batch part of the way through. It depends on the order in which the tracer advances paths, and not on
/// how they were planned. The caller binds it to the program, the key and the inputs.
struct Snapshot {
  uint64_t steps = 0;
  uint32_t bytes = 0;  ///< Of each record.
  runtime::lhe::Bundle bundle;
  Report report;  ///< Of this batch so far.
};

struct Control {
  /// On a stop the last finished window is saved, if there is one and `save` is set, and `Stopped` is thrown.
  std::stop_token stop;
  /// The fraction of the batch that is done; from any thread, but one at a time.
  std::function<void(double)> progress;
  std::function<void(const Snapshot&)> save;
  double save_seconds = 60;
  /// One that does not fit the program and the batch is refused with a `FileError` that names no file.
  const Snapshot* resume = nullptr;
};

/// Runs one job on batches of records. The object and the key must outlive it.
class Evaluation {
 public:
  /// Throws `ProgramError` for a program that is refused. The candidates for `auto` are the key's backends.
  Evaluation(Job job, const runtime::ServerKey& key);
  ~Evaluation();

  /// Works in the caller's TBB arena. The records' refreshes share passes over the key, and a program of
  /// one window is planned only once.
  Results run(std::span<const Record> batch, const Control& control);

  /// How many records to give `run` for about `seconds` of work, or as many as keep the threads busy if that
  /// is more. Snapshots are taken only between windows, so short programs need short batches.
  size_t batch_size(double seconds);

  /// Summed over every `run` so far, with measured seconds.
  const Report& report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lutra::vm
