#pragma once

#include <optional>

#include "api/records/checkpoint.h"

namespace lutra::api {

/// Consecutive records for one runner to evaluate.
struct Chunk {
  uint64_t first = 0;
  uint64_t records = 0;
  std::optional<vm::Snapshot> snapshot;  ///< If there is one, the records are one group and go on from it.
};

/// How many records a runner would like.
struct ChunkSize {
  uint64_t most = 1;
  uint64_t grain = 1;  ///< Fewer than this cost more each.
};

/// Where a runner gets its records and leaves what it makes of them.
class WorkQueue {
 public:
  virtual ~WorkQueue() = default;

  /// Nothing once no records are left. Each chunk lies after the last, and has at most `wanted.most` records
  /// unless it has a snapshot.
  virtual std::optional<Chunk> take(ChunkSize wanted) = 0;
  /// `report` is of all the groups that this runner has finished.
  virtual void put(Group group, const vm::Report& report) = 0;
  /// How many of the run's records are known to be finished.
  virtual uint64_t finished() const = 0;
};

}  // namespace lutra::api
