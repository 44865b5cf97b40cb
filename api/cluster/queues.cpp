#include "api/cluster/queues.h"

#include <algorithm>
#include <thread>

#include "lutra/error.h"

namespace lutra::api {
namespace {

using MessageType = RankMessage::Type;

/// After a stop, how long rank 0 waits for the others' last snapshots.
constexpr std::chrono::seconds kStopPatience{5};

}  // namespace

uint64_t Factoring::next(uint64_t unassigned, ChunkSize wanted) {
  if (assigned_++ % ranks_ == 0) even_ = (unassigned + ranks_ - 1) / ranks_;
  const uint64_t grain = std::max<uint64_t>(wanted.grain, 1);
  const uint64_t half = std::max(even_ / 2 / grain * grain, grain);
  return std::max<uint64_t>(std::min({half, even_, wanted.most}), 1);
}

std::optional<Chunk> RemoteQueue::take(ChunkSize wanted) {
  channel_.send(0, {.type = MessageType::Take, .first = wanted.grain, .records = wanted.most});
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    if (stop_.stop_requested()) throw Stopped("the run was stopped");
    auto arrived = channel_.poll();
    if (!arrived) continue;
    RankMessage& answer = arrived->second;
    if (answer.records == 0) return std::nullopt;
    if (!answer.group) return Chunk{answer.first, answer.records};
    return Chunk{answer.first, answer.records, std::get<vm::Snapshot>(std::move(answer.group->work))};
  }
}

void RemoteQueue::put(Group group, const vm::Report& report) {
  channel_.send(0, {.type = MessageType::Put, .group = std::move(group), .report = report});
}

std::optional<Chunk> SharedQueue::take(ChunkSize wanted) {
  const std::lock_guard lock(mutex_);
  if (stop_.stop_requested()) return std::nullopt;
  return ledger_.take({factoring_.next(ledger_.unassigned(), wanted)});
}

void SharedQueue::put(Group group, const vm::Report& report) {
  const std::lock_guard lock(mutex_);
  ledger_.enter(0, std::move(group), report);
}

uint64_t SharedQueue::finished() const {
  const std::lock_guard lock(mutex_);
  return ledger_.finished();
}

bool SharedQueue::answer(unsigned rank, RankMessage message) {
  if (message.type == MessageType::Put) {
    const std::lock_guard lock(mutex_);
    ledger_.enter(rank, std::move(*message.group), message.report);
    return false;
  }
  if (message.type != MessageType::Take) {
    stop_.request_stop();
    return true;
  }
  Chunk chunk = take({message.records, message.first}).value_or(Chunk());
  RankMessage reply = {MessageType::Chunk, chunk.first, chunk.records};
  if (chunk.snapshot)
    reply.group = {chunk.first, static_cast<uint32_t>(chunk.records), std::move(*chunk.snapshot)};
  channel_.send(rank, std::move(reply));
  return chunk.records == 0;
}

void SharedQueue::serve() {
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
