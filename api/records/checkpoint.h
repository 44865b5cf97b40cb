#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "api/records/record_file.h"
#include "vm/run/evaluation.h"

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

/// Consecutive records that are evaluated together: their snapshot while under way, and then their results.
struct Group {
  uint64_t first = 0;
  uint32_t records = 0;
  std::variant<vm::Snapshot, Batch> work;

  bool is_finished() const { return std::holds_alternative<Batch>(work); }
};

/// A run part-way. In its file the results of the first `finished` records follow, as batches to the end.
struct Checkpoint {
  runtime::lhe::Parameters parameters;
  std::vector<Field> fields;
  RunIdentity identity;
  uint64_t records = 0;
  uint64_t finished = 0;
  vm::Report report;         ///< Of every record that has its result.
  std::deque<Group> groups;  ///< After the finished records, in order. A lone process has one at most.
};

void write_checkpoint(files::Writer& writer, const Checkpoint& checkpoint);
/// Leaves `reader` at the first batch.
Checkpoint read_checkpoint(files::Reader& reader);

/// How the run of `found`, which `reader` gave, differs from `wanted`, as in "a different program"; null if
/// it is the same.
const char* difference_between(const files::Reader& reader, const Checkpoint& found,
                               const Checkpoint& wanted);

}  // namespace lutra::api
