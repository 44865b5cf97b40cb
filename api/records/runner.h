#pragma once

#include <optional>

#include "api/records/dealer.h"
#include "api/records/join.h"
#include "lutra/machine.h"
#include "runtime/keys.h"
#include "vm/run/evaluation.h"

namespace lutra::api {

/// Evaluates the records that it is dealt. It takes them in groups that can share a plan and passes over the
/// key, and hands over each group's result before it reads the next, so its memory does not grow with their
/// number.
class Runner {
 public:
  /// The arguments must outlive this.
  Runner(const isa::Object& object, const runtime::ServerKey& key, Joiner& joiner,
         const MachineOptions& machine, const RunOptions& options)
      : object_(object), key_(key), joiner_(joiner), machine_(machine), options_(options) {}

  /// `folded` is the result before the first record to be dealt, if a fold is being resumed.
  void run(Dealer& dealer, std::shared_ptr<const Batch> folded);
  vm::Report report() const;

 private:
  Appetite appetite();
  void skip_to(uint64_t position);
  const JoinedRecord& peek();
  void plan_for(const JoinedRecord& record);
  size_t group_size(uint64_t left);
  /// Also makes `evaluation_` ready for it.
  std::vector<JoinedRecord> next_group(uint64_t left, bool is_resumed);
  vm::Results run_group(Dealer& dealer, uint64_t first, std::span<const vm::Record> sources,
                        const std::optional<vm::Snapshot>& resumed);
  Batch evaluate(Dealer& dealer, uint64_t first, const std::vector<JoinedRecord>& group,
                 const std::optional<vm::Snapshot>& resumed);

  const isa::Object& object_;
  const runtime::ServerKey& key_;
  Joiner& joiner_;
  const MachineOptions& machine_;
  const RunOptions& options_;
  uint64_t position_ = 0;
  std::optional<JoinedRecord> ahead_;    ///< The record at `position_`, once it has been read.
  std::shared_ptr<const Batch> folded_;  ///< The last result, when folding.

  vm::Job job_;  ///< What `evaluation_` was made for.
  std::optional<vm::Evaluation> evaluation_;
  vm::Report earlier_;  ///< The work from before `evaluation_`.
};

vm::Job make_job(const isa::Object& object, vm::Memory publics, std::vector<vm::Layout> sources,
                 const MachineOptions& options);

/// Throws `ProgramError` unless the program has a `.state` to fold over.
void require_state(const isa::Object& object);

}  // namespace lutra::api
