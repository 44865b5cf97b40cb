#include "api/records/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "lutra/error.h"

namespace lutra::api {

Ledger::Ledger(Checkpoint start, const files::KeyId& key, const std::string& key_name,
               Destination& destination, const RunOptions& options, const MessageSink& warn,
               std::vector<uint64_t> skipped)
    : state_(std::move(start)), key_(key), options_(options) {
  const bool saves = !options.checkpoint.empty();
  if (saves && destination.path() && files::is_same_file(*destination.path(), options.checkpoint)) {
    throw FileError(options.checkpoint + ": the checkpoint and the result must be different files");
  }
  writer_.emplace(destination, RecordHeader{files::Kind::Result, key, state_.parameters, state_.fields,
                                            options.fold ? 1 : state_.records, std::move(skipped)});
  if (std::error_code ignored; saves && std::filesystem::exists(options.checkpoint, ignored))
    resume(key_name, warn);
  // Saving at once finds a folder that cannot be written to before there is work to lose.
  save();
}

void Ledger::resume(const std::string& key_name, const MessageSink& warn) {
  files::Reader reader(options_.checkpoint, {files::Kind::Checkpoint});
  reader.expect_key(key_, key_name);
  Checkpoint found = read_checkpoint(reader);
  if (const char* difference = difference_between(reader, found, state_)) {
    throw FileError(fmt::format("{}: this checkpoint is from a run with {}; remove it to start again",
                                reader.name(), difference));
  }
  while (reader.remaining() > 0) write(read_batch(reader, state_.fields, true, state_.parameters));
  state_ = std::move(found);
  earlier_ = state_.report;
  write_ready();
  is_saved_ = true;
  saved_at_ = Clock::now();
  if (!warn) return;
  warn(fmt::format("{}: resuming from this checkpoint, with {} of {} records finished", reader.name(),
                   finished(), state_.records));
}

std::optional<Chunk> Ledger::take(ChunkSize wanted) {
  assigned_ = std::max(assigned_, state_.finished);
  auto ahead = state_.groups.begin();
  for (; ahead != state_.groups.end() && ahead->first <= assigned_; ++ahead) {
    if (ahead->first < assigned_) continue;
    assigned_ += ahead->records;
    if (const auto* snapshot = std::get_if<vm::Snapshot>(&ahead->work))
      return Chunk{ahead->first, ahead->records, *snapshot};
  }
  const uint64_t records =
      std::min(wanted.most, (ahead == state_.groups.end() ? state_.records : ahead->first) - assigned_);
  if (records == 0) return std::nullopt;
  return Chunk{std::exchange(assigned_, assigned_ + records), records};
}

void Ledger::put(Group group, const vm::Report& report) {
  const bool is_finished = group.is_finished();
  enter(0, std::move(group), report);
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> last = now - std::exchange(put_at_, now);
  // Another group as long as the last must not take the unsaved work past one interval.
  save(is_finished ? options_.checkpoint_seconds - last.count() : 0);
}

uint64_t Ledger::finished() const {
  uint64_t count = state_.finished;
  for (const Group& group : state_.groups) count += group.is_finished() ? group.records : 0;
  return count;
}

void Ledger::enter(unsigned runner, Group group, const vm::Report& report) {
  if (group.is_finished()) reports_[runner] = report;
  const auto place = std::ranges::lower_bound(state_.groups, group.first, {}, &Group::first);
  if (place != state_.groups.end() && place->first == group.first) {
    *place = std::move(group);
  } else {
    state_.groups.insert(place, std::move(group));
  }
  write_ready();
  is_saved_ = false;
}

void Ledger::write_ready() {
  auto& groups = state_.groups;
  while (!groups.empty() && groups.front().first == state_.finished && groups.front().is_finished()) {
    state_.finished += groups.front().records;
    write(std::get<Batch>(std::move(groups.front().work)));
    groups.pop_front();
  }
  state_.report = earlier_;
  for (const auto& [runner, report] : reports_) state_.report.add(report);
}

void Ledger::write(Batch batch) {
  if (options_.fold) {
    folded_ = std::make_shared<const Batch>(std::move(batch));
  } else {
    writer_->write(batch);
  }
}

void Ledger::save(double seconds) {
  if (options_.checkpoint.empty() || is_saved_ || is_complete()) return;
  if (std::chrono::duration<double>(Clock::now() - saved_at_).count() < seconds) return;
  files::Writer file(options_.checkpoint, files::Kind::Checkpoint, key_);
  write_checkpoint(file, state_);
  if (folded_) write_batch(file, *folded_);
  writer_->copy_batches(file);
  file.commit();
  is_saved_ = true;
  saved_at_ = Clock::now();
}

vm::Report Ledger::commit() {
  if (!is_complete()) throw Error("the run ended with records that no process evaluated");
  if (folded_) writer_->write(*folded_);
  writer_->commit();
  std::error_code ignored;
  if (!options_.checkpoint.empty()) std::filesystem::remove(options_.checkpoint, ignored);
  return state_.report;
}

}  // namespace lutra::api
