#pragma once

#include <optional>
#include <vector>

#include "api/records/record_file.h"
#include "vm/evaluate.h"

namespace lutra::api {

/// What a checkpoint is bound to, apart from its key.
struct RunIdentity {
  files::Digest program = {};
  files::Digest publics = {};
  files::Digest inputs = {};
  Backend backend = Backend::Auto;
  bool optimise = true;
  bool fold = false;
};

/// A run part-way. In its file the results of the finished records follow, as batches to the end.
struct Checkpoint {
  runtime::lhe::Parameters parameters;
  std::vector<Field> fields;
  RunIdentity identity;
  uint64_t records = 0;
  uint64_t finished = 0;
  vm::Report report;                     ///< Of the finished records.
  std::optional<vm::Snapshot> snapshot;  ///< Of the group of records that comes next.
  uint32_t under_way = 0;                ///< How many records the snapshot has.
};

void write_checkpoint(files::Writer& writer, const Checkpoint& checkpoint);
/// Leaves `reader` at the first batch.
Checkpoint read_checkpoint(files::Reader& reader);

/// Refuses a checkpoint of another run than `wanted`, saying what differs.
void expect_same_run(const files::Reader& reader, const Checkpoint& found, const Checkpoint& wanted);

}  // namespace lutra::api
