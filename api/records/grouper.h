#pragma once

#include <optional>

#include "api/records/join.h"
#include "lutra/machine.h"
#include "vm/run/executor.h"

namespace lutra::api {

vm::Job make_job(const isa::Object& object, vm::Memory publics, std::vector<vm::Layout> sources,
                 const MachineOptions& options);

/// Throws `ProgramError` unless the program has a `.state` to fold over.
void require_state(const isa::Object& object);

/// Consecutive records that run as one job: side by side, or one after another in a fold.
struct RecordGroup {
  vm::Job job;
  uint32_t records = 0;
  std::vector<vm::Record> lanes;       ///< One for each record, or one in all for a fold.
  std::vector<EncryptedRecord> parts;  ///< What the lanes point into.
};

/// Reads a run's records in groups, for `run` and `cost` alike. Its memory does not grow with their number.
class Grouper {
 public:
  struct Options {
    bool fold = false;
    vm::Dispatch dispatch;
    /// For `cost`: by variable, whether what no file gives of it comes in a fresh one, and with what noise.
    std::vector<bool> assumed;
    double fresh_noise = 0;
  };

  /// The first three must outlive this.
  Grouper(const isa::Object& object, Joiner& joiner, const MachineOptions& machine, Options options)
      : object_(object), joiner_(joiner), machine_(machine), options_(std::move(options)) {}

  uint64_t position() const { return position_; }
  uint64_t count() const { return joiner_.count(); }
  void skip_to(uint64_t position);

  /// The job of the next record alone.
  vm::Job peek_job();
  /// How many records like the next may be in memory together.
  uint64_t most_records();
  /// Up to `most` records: fewer if one cannot share the plans of those before it.
  RecordGroup take(uint64_t most);

  /// Gives a fold the result that its next record starts from.
  void feed(std::shared_ptr<const Batch> result) { folded_ = std::move(result); }

 private:
  JoinedRecord& peek();
  vm::Layout assumed_layout(const JoinedRecord& record) const;

  const isa::Object& object_;
  Joiner& joiner_;
  const MachineOptions& machine_;
  Options options_;
  uint64_t position_ = 0;
  std::optional<JoinedRecord> ahead_;  ///< The record at `position_`, once it has been read.
  std::shared_ptr<const Batch> folded_;
};

/// A result's layout as its file has it: over the fields, which are the outputs in order.
vm::Layout as_stored(vm::Layout layout);

}  // namespace lutra::api
