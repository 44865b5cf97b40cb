#pragma once

#include <chrono>

#include "api/records/checkpoint.h"
#include "lutra/cluster.h"

namespace lutra::api {

/// Ranks sleep this long between looks for a message. MPI's own waits spin, which would take a core from the
/// work.
inline constexpr std::chrono::milliseconds kPollInterval{2};

/// What passes between rank 0 and the others. It is never stored.
struct RankMessage {
  enum class Type : uint8_t {
    Take,     ///< Asks for at most `records` records, in grains of `first`.
    Chunk,    ///< The answer; it has no records if the sender's part in the run is over.
    Put,      ///< Brings a group and the sender's report.
    Stopped,  ///< The sender was stopped, and has put all that it could.
  };

  Type type = Type::Take;
  uint64_t first = 0;
  uint64_t records = 0;
  std::optional<Group> group;
  vm::Report report;
};

/// Sends messages in the form of checkpoints, so each is checked as a file is, and names the run that it is
/// of.
class Channel {
 public:
  /// `run` has nothing done. The cluster must outlive this.
  Channel(Cluster& cluster, Checkpoint run, const files::KeyId& key)
      : cluster_(cluster), run_(std::move(run)), key_(key) {}

  unsigned ranks() const { return cluster_.size(); }
  void send(unsigned rank, RankMessage message) const;
  /// The sender and its message. Throws `Error` if that rank has been given another run.
  std::optional<std::pair<unsigned, RankMessage>> poll() const;

 private:
  Cluster& cluster_;
  Checkpoint run_;
  files::KeyId key_;
};

}  // namespace lutra::api
