#pragma once

#include <mutex>
#include <stop_token>

#include "api/cluster/message.h"
#include "api/records/ledger.h"

/// Rank 0 keeps the only ledger. Every rank, 0 included, takes a few seconds' worth of records at a time, so
/// faster machines do more, and nothing that is saved depends on how many ranks there are.
namespace lutra::api {

/// Sizes the shares. Each round of them takes half of what is left, so that ranks of unequal speed finish
/// together.
class Portions {
 public:
  explicit Portions(unsigned ranks) : ranks_(ranks) {}

  uint64_t next(uint64_t undealt, Appetite wanted);

 private:
  unsigned ranks_;
  uint64_t dealt_ = 0;
  uint64_t even_ = 0;  ///< A rank's part of what was left when this round began.
};

/// What the ranks after 0 deal with.
class RemoteDealer : public Dealer {
 public:
  RemoteDealer(const Channel& channel, std::stop_token stop) : channel_(channel), stop_(std::move(stop)) {}

  std::optional<Share> take(Appetite wanted) override;
  void put(Group group, const vm::Report& report) override;
  uint64_t finished() const override { return 0; }

 private:
  const Channel& channel_;
  std::stop_token stop_;
};

/// Rank 0's dealer. Its own runner calls it as a `Dealer`, while another thread is in `serve`.
class SharedDealer : public Dealer {
 public:
  /// `stop` is requested here too, when another rank is stopped. The checkpoint is at most `save_seconds`
  /// behind.
  SharedDealer(Ledger& ledger, const Channel& channel, std::stop_source stop, double save_seconds)
      : ledger_(ledger), channel_(channel), stop_(std::move(stop)), save_seconds_(save_seconds) {}

  std::optional<Share> take(Appetite wanted) override;
  void put(Group group, const vm::Report& report) override;
  uint64_t finished() const override;

  /// Answers the other ranks and keeps the checkpoint, until the run is finished or has been stopped.
  void serve();

 private:
  /// Returns whether that was the rank's last message.
  bool answer(unsigned rank, RankMessage message);

  mutable std::mutex mutex_;  ///< Guards the ledger and the portions.
  Ledger& ledger_;
  const Channel& channel_;
  std::stop_source stop_;
  double save_seconds_;
  Portions portions_{channel_.ranks()};
};

}  // namespace lutra::api
