#pragma once

#include "api/records/grouper.h"
#include "api/records/work_queue.h"
#include "lutra/program.h"
#include "runtime/keys.h"
#include "vm/run/evaluation.h"

namespace lutra::api {

/// A group is sized for about this much work.
inline constexpr double kGroupSeconds = 5;

/// The candidates for `auto` are the key's backends.
vm::Dispatch dispatch_for(const runtime::ServerKey& key, uint64_t records, const RunOptions& options);

/// Evaluates the records that it is assigned, group by group. It hands over each group's result before it
/// reads the next, so its memory does not grow with their number.
class Runner {
 public:
  /// The arguments must outlive this.
  Runner(const Program& program, const runtime::ServerKey& key, Joiner& joiner, const MachineOptions& machine,
         const RunOptions& options);
  ~Runner() { plans_.trim(); }

  /// `folded` is the result before the first record to be assigned, if a fold is being resumed.
  void run(WorkQueue& queue, std::shared_ptr<const Batch> folded);
  const vm::Report& report() const { return report_; }

 private:
  vm::CompiledJob& compile(const vm::Job& job);
  /// For records like the next.
  ChunkSize group_size();
  RecordGroup next_group(uint64_t left, const vm::Snapshot* resumed);
  vm::Results evaluate(WorkQueue& queue, uint64_t first, const RecordGroup& group,
                       const vm::Snapshot* resumed);

  vm::PlanCache& plans_;
  const runtime::ServerKey& key_;
  const RunOptions& options_;
  Grouper grouper_;
  vm::Executor executor_;
  std::shared_ptr<vm::CompiledJob> job_;  ///< The last one, which the cache may have had no room for.
  vm::Report report_;
};

}  // namespace lutra::api
