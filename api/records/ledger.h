#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <string>

#include "api/records/work_queue.h"
#include "lutra/machine.h"

namespace lutra::api {

/// The books of a run: which records have been assigned, the result file in order, and the checkpoint. As a
/// `WorkQueue` it serves a lone runner, and saves when that is due.
class Ledger : public WorkQueue {
 public:
  /// `start` is the run with nothing done. Goes on from the checkpoint instead, if there is one.
  Ledger(Checkpoint start, const files::KeyId& key, const std::string& key_name, Destination& destination,
         const RunOptions& options, const MessageSink& warn, std::vector<uint64_t> skipped = {});

  std::optional<Chunk> take(ChunkSize wanted) override;
  void put(Group group, const vm::Report& report) override;
  uint64_t finished() const override;

  /// `put` for any of several runners, which never saves.
  void enter(unsigned runner, Group group, const vm::Report& report);
  /// Writes the checkpoint, if the run has one that is out of date and at least `seconds` old.
  void save(double seconds = 0);
  /// Makes the result appear, and removes the checkpoint.
  vm::Report commit();

  bool is_complete() const { return state_.finished == state_.records; }
  uint64_t unassigned() const { return state_.records - std::max(assigned_, state_.finished); }
  /// The last result, when folding.
  const std::shared_ptr<const Batch>& folded() const { return folded_; }

 private:
  using Clock = std::chrono::steady_clock;

  void resume(const std::string& key_name, const MessageSink& warn);
  void write(Batch batch);
  void write_ready();

  Checkpoint state_;
  files::KeyId key_;
  const RunOptions& options_;
  std::optional<RecordWriter> writer_;
  std::shared_ptr<const Batch> folded_;
  uint64_t assigned_ = 0;

  vm::Report earlier_;                      ///< The work from before the checkpoint.
  std::map<unsigned, vm::Report> reports_;  ///< By runner.

  bool is_saved_ = false;
  Clock::time_point saved_at_;
  Clock::time_point put_at_ = Clock::now();
};

}  // namespace lutra::api
