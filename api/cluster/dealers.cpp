#include "api/cluster/dealers.h"

#include <algorithm>
#include <thread>

#include "lutra/error.h"

namespace lutra::api {
namespace {

using MessageType = RankMessage::Type;

/// After a stop, how long rank 0 waits for the others' last snapshots.
constexpr std::chrono::seconds kStopPatience{5};

}  // namespace

uint64_t Portions::next(uint64_t undealt, Appetite wanted) {
  if (dealt_++ % ranks_ == 0) even_ = (undealt + ranks_ - 1) / ranks_;
  const uint64_t grain = std::max<uint64_t>(wanted.grain, 1);
  const uint64_t half = std::max(even_ / 2 / grain * grain, grain);
  return std::max<uint64_t>(std::min({half, even_, wanted.most}), 1);
}

std::optional<Share> RemoteDealer::take(Appetite wanted) {
  channel_.send(0, {.type = MessageType::Take, .first = wanted.grain, .records = wanted.most});
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    if (stop_.stop_requested()) throw Stopped("the run was stopped");
    auto arrived = channel_.poll();
    if (!arrived) continue;
    RankMessage& answer = arrived->second;
    if (answer.records == 0) return std::nullopt;
    if (!answer.group) return Share{answer.first, answer.records};
    return Share{answer.first, answer.records, std::get<vm::Snapshot>(std::move(answer.group->work))};
  }
}

void RemoteDealer::put(Group group, const vm::Report& report) {
  channel_.send(0, {.type = MessageType::Put, .group = std::move(group), .report = report});
}

std::optional<Share> SharedDealer::take(Appetite wanted) {
  const std::lock_guard lock(mutex_);
  if (stop_.stop_requested()) return std::nullopt;
  return ledger_.take({portions_.next(ledger_.undealt(), wanted)});
}

void SharedDealer::put(Group group, const vm::Report& report) {
  const std::lock_guard lock(mutex_);
  ledger_.enter(0, std::move(group), report);
}

uint64_t SharedDealer::finished() const {
  const std::lock_guard lock(mutex_);
  return ledger_.finished();
}

bool SharedDealer::answer(unsigned rank, RankMessage message) {
  if (message.type == MessageType::Put) {
    const std::lock_guard lock(mutex_);
    ledger_.enter(rank, std::move(*message.group), message.report);
    return false;
  }
  if (message.type != MessageType::Take) {
    stop_.request_stop();
    return true;
  }
  Share share = take({message.records, message.first}).value_or(Share());
  RankMessage reply = {MessageType::Share, share.first, share.records};
  if (share.snapshot)
    reply.group = {share.first, static_cast<uint32_t>(share.records), std::move(*share.snapshot)};
  channel_.send(rank, std::move(reply));
  return share.records == 0;
}

void SharedDealer::serve() {
  using Clock = std::chrono::steady_clock;
  unsigned working = channel_.ranks() - 1;
  for (Clock::time_point last_running = Clock::now();; std::this_thread::sleep_for(kPollInterval)) {
    while (auto arrived = channel_.poll())
      working -= answer(arrived->first, std::move(arrived->second)) ? 1 : 0;
    const bool is_stopping = stop_.stop_requested();
    if (!is_stopping) last_running = Clock::now();
    const std::lock_guard lock(mutex_);
    // A launcher that has asked for a stop soon kills, so from then on each arrival is saved at once.
    ledger_.save(is_stopping ? 0 : save_seconds_);
    if (working == 0 && (is_stopping || ledger_.is_complete())) return;
    if (Clock::now() - last_running > kStopPatience) return;
  }
}

}  // namespace lutra::api
