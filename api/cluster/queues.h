#pragma once

#include <mutex>
#include <stop_token>

#include "api/cluster/message.h"
#include "api/records/ledger.h"

/// Rank 0 keeps the only ledger. Every rank, 0 included, takes a few seconds' worth of records at a time, so
/// faster machines do more, and nothing that is saved depends on how many ranks there are.
namespace lutra::api {

/// Sizes the chunks by factoring: each round of them takes half of what is left, so that ranks of unequal
/// speed finish together.
class Factoring {
 public:
  explicit Factoring(unsigned ranks) : ranks_(ranks) {}

  uint64_t next(uint64_t unassigned, ChunkSize wanted);

 private:
  unsigned ranks_;
  uint64_t assigned_ = 0;
  uint64_t even_ = 0;  ///< A rank's part of what was left when this round began.
};

/// The queue as the ranks after 0 see it.
class RemoteQueue : public WorkQueue {
 public:
  RemoteQueue(const Channel& channel, std::stop_token stop) : channel_(channel), stop_(std::move(stop)) {}

  std::optional<Chunk> take(ChunkSize wanted) override;
  void put(Group group, const vm::Report& report) override;
  uint64_t finished() const override { return 0; }

 private:
  const Channel& channel_;
  std::stop_token stop_;
};

/// Rank 0's queue. Its own runner calls it as a `WorkQueue`, while another thread is in `serve`.
class SharedQueue : public WorkQueue {
 public:
  /// `stop` is requested here too, when another rank is stopped. The checkpoint is at most `save_seconds`
  /// behind.
  SharedQueue(Ledger& ledger, const Channel& channel, std::stop_source stop, double save_seconds)
      : ledger_(ledger), channel_(channel), stop_(std::move(stop)), save_seconds_(save_seconds) {}

  std::optional<Chunk> take(ChunkSize wanted) override;
  void put(Group group, const vm::Report& report) override;
  uint64_t finished() const override;

  /// Answers the other ranks and keeps the checkpoint, until the run is finished or has been stopped.
  void serve();

 private:
  /// Returns whether that was the rank's last message.
  bool answer(unsigned rank, RankMessage message);

  mutable std::mutex mutex_;  ///< Guards the ledger and the factoring.
  Ledger& ledger_;
  const Channel& channel_;
  std::stop_source stop_;
  double save_seconds_;
  Factoring factoring_{channel_.ranks()};
};

}  // namespace lutra::api
