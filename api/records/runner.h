#pragma once

#include <chrono>
#include <optional>

#include "api/records/checkpoint.h"
#include "api/records/join.h"
#include "lutra/machine.h"
#include "runtime/keys.h"
#include "vm/evaluate.h"

namespace lutra::api {

/// One encrypted run. It takes records in groups that can share a plan and passes over the key, and writes
/// each group's result before it reads the next, so its memory does not grow with their number.
class Runner {
 public:
  /// `inputs` are under `key`. Makes every other refusal that needs no encrypted work.
  /// The arguments must outlive this.
  Runner(const isa::Object& object, const runtime::ServerKey& key, const std::string& key_name,
         const std::vector<Ciphertext>& inputs, RecordStream& publics, const MachineOptions& machine,
         const RunOptions& options);

  uint64_t records() const { return joiner_.count(); }
  vm::Report run(Destination& destination);

 private:
  using Clock = std::chrono::steady_clock;

  RunIdentity identify(const std::vector<Ciphertext>& inputs, RecordStream& publics) const;
  void resume();
  void save();
  JoinedRecord next_record();
  size_t group_size();
  /// Also makes `evaluation_` ready for it.
  std::vector<JoinedRecord> next_group();
  vm::Results run_group(std::span<const vm::Record> sources);
  Batch evaluate(const std::vector<JoinedRecord>& group);
  void finish(Batch batch);
  vm::Report report() const;

  const isa::Object& object_;
  const runtime::ServerKey& key_;
  const std::string& key_name_;
  const MachineOptions& machine_;
  const RunOptions& options_;
  Joiner joiner_;
  std::optional<JoinedRecord> ahead_;  ///< Read, but of another shape than the group before it.

  Checkpoint state_;
  Clock::time_point saved_at_;
  std::optional<RecordWriter> writer_;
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
