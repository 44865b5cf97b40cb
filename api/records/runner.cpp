#include "api/records/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/fields.h"
#include "api/object_file.h"
#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::api {
namespace {

namespace fs = std::filesystem;

/// A group is sized for about this much work, and holds at most about this many clear bytes of input.
constexpr double kGroupSeconds = 5;
constexpr size_t kMaxGroupBytes = 16 << 10;

/// An evaluation checks its own public values, but one that starts hours into the run would refuse too late.
void check_later_publics(const isa::Object& object, RecordStream& publics, uint64_t max_steps) {
  vm::Memory previous;
  for (uint64_t record = 0; record < publics.count(); ++record) {
    vm::Memory current = publics_of(object, publics.next());
    if (record > 0 && current != previous) vm::check(object, current, max_steps);
    previous = std::move(current);
  }
  publics.rewind();
}

files::Digest chain(const files::Digest& so_far, std::span<const uint8_t> more) {
  const std::array<files::Digest, 2> both = {so_far, files::digest_of(more)};
  return files::digest_of(files::bytes_of(both.data(), both.size()));
}

bool shares_plan(const vm::Job& job, const JoinedRecord& record) {
  const auto alike = [](const vm::Layout& a, const vm::Layout& b) {
    return same_shape(a, b) && a.noise == b.noise;
  };
  return job.publics == record.publics && std::ranges::equal(job.sources, record.layouts, alike);
}

}  // namespace

vm::Job make_job(const isa::Object& object, vm::Memory publics, std::vector<vm::Layout> sources,
                 const MachineOptions& options) {
  return {.object = &object,
          .publics = std::move(publics),
          .sources = std::move(sources),
          .backend = options.backend,
          .optimise = options.optimise,
          .threads = options.threads,
          .max_steps = options.max_steps};
}

void require_state(const isa::Object& object) {
  if (std::ranges::count(object.variables, isa::Storage::State, &isa::Variable::storage) > 0) return;
  throw ProgramError(object.files.front().name +
                     ": --fold needs a .state variable, and the program has none");
}

Runner::Runner(const isa::Object& object, const runtime::ServerKey& key, const std::string& key_name,
               const std::vector<Ciphertext>& inputs, RecordStream& publics, const MachineOptions& machine,
               const RunOptions& options)
    : object_(object),
      key_(key),
      key_name_(key_name),
      machine_(machine),
      options_(options),
      joiner_(object, inputs, publics, options.fold, machine.warn),
      state_{.parameters = key.parameters(),
             .fields = fields_of(object, is_output),
             .records = joiner_.count()} {
  if (options.fold) require_state(object);
  check_later_publics(object, publics, machine.max_steps);
  if (!options.checkpoint.empty()) state_.identity = identify(inputs, publics);
}

RunIdentity Runner::identify(const std::vector<Ciphertext>& inputs, RecordStream& publics) const {
  RunIdentity identity = {.program = digest_of(object_),
                          .backend = machine_.backend,
                          .optimise = machine_.optimise,
                          .fold = options_.fold};
  for (const Ciphertext& input : inputs)
    identity.inputs = chain(identity.inputs, input.file().reader().checksum());
  for (uint64_t left = publics.count(); left > 0; --left) {
    for (const std::vector<uint16_t>& elements : publics_of(object_, publics.next())) {
      if (!elements.empty())
        identity.publics = chain(identity.publics, files::bytes_of(elements.data(), elements.size()));
    }
  }
  publics.rewind();
  return identity;
}

vm::Report Runner::run(Destination& destination) {
  const bool saves = !options_.checkpoint.empty();
  if (saves && destination.path() && files::is_same_file(*destination.path(), options_.checkpoint)) {
    throw FileError(options_.checkpoint + ": the checkpoint and the result must be different files");
  }
  writer_.emplace(destination, RecordHeader{files::Kind::Result, key_.id(), key_.parameters(), state_.fields,
                                            options_.fold ? 1 : records()});
  if (saves) resume();
  try {
    while (state_.finished < records()) {
      if (options_.stop.stop_requested()) throw Stopped("the run was stopped");
      const Clock::time_point start = Clock::now();
      finish(evaluate(next_group()));
      if (options_.progress) options_.progress(static_cast<double>(state_.finished) / records());
      // Another group as long as the last must not take the unsaved work past one interval.
      const std::chrono::duration<double> unsaved = (Clock::now() - saved_at_) + (Clock::now() - start);
      if (saves && state_.finished < records() && unsaved.count() >= options_.checkpoint_seconds) save();
    }
  } catch (const Stopped&) {
    // A snapshot has been saved as it was made, along with all that came before it.
    if (saves && !state_.snapshot) save();
    throw;
  }
  if (folded_) writer_->write(*folded_);
  writer_->commit();
  std::error_code ignored;
  if (saves) fs::remove(options_.checkpoint, ignored);
  return report();
}

void Runner::resume() {
  saved_at_ = Clock::now();
  // Saving at once finds a folder that cannot be written to before there is work to lose.
  if (std::error_code ignored; !fs::exists(options_.checkpoint, ignored)) return save();

  files::Reader reader(options_.checkpoint, {files::Kind::Checkpoint});
  reader.expect_key(key_.id(), key_name_);
  Checkpoint found = read_checkpoint(reader);
  expect_same_run(reader, found, state_);
  while (reader.remaining() > 0) finish(read_batch(reader, state_.fields, true, state_.parameters));
  state_ = std::move(found);
  earlier_ = state_.report;
  for (uint64_t left = state_.finished; left > 0; --left) joiner_.next();
  if (machine_.warn) {
    machine_.warn(fmt::format("{}: resuming from this checkpoint, in record {} of {}", reader.name(),
                              state_.finished + 1, records()));
  }
}

void Runner::save() {
  files::Writer file(options_.checkpoint, files::Kind::Checkpoint, key_.id());
  write_checkpoint(file, state_);
  if (folded_) write_batch(file, *folded_);
  writer_->copy_batches(file);
  file.commit();
  saved_at_ = Clock::now();
}

JoinedRecord Runner::next_record() {
  if (ahead_) return *std::exchange(ahead_, std::nullopt);
  JoinedRecord record = joiner_.next();
  if (folded_) {
    // It goes first, so that its fault counts as the earliest.
    record.layouts.insert(record.layouts.begin(),
                          FieldMap(object_, state_.fields, {}).translate(folded_->layout));
    record.parts.insert(record.parts.begin(), {folded_, 0});
  }
  return record;
}

size_t Runner::group_size() {
  if (state_.snapshot) return state_.under_way;
  size_t bytes = 1;
  for (const vm::Layout& layout : job_.sources) bytes += layout.bytes;
  const auto most =
      std::min<uint64_t>({kMaxBatchRecords, kMaxGroupBytes / bytes, records() - state_.finished});
  if (options_.fold || most <= 1) return 1;
  const double seconds =
      options_.checkpoint.empty() ? kGroupSeconds : std::min(kGroupSeconds, options_.checkpoint_seconds / 2);
  return std::min<uint64_t>(most, evaluation_->batch_size(seconds));
}

std::vector<JoinedRecord> Runner::next_group() {
  std::vector<JoinedRecord> group = {next_record()};
  if (!evaluation_ || !shares_plan(job_, group.front())) {
    earlier_ = report();
    job_ = make_job(object_, group.front().publics, group.front().layouts, machine_);
    job_.dispatch.records = options_.fold ? 1 : records();
    evaluation_.emplace(job_, key_);
  }
  for (const size_t size = group_size(); group.size() < size;) {
    ahead_ = next_record();
    if (!shares_plan(job_, *ahead_)) break;
    group.push_back(next_record());
  }
  return group;
}

vm::Results Runner::run_group(std::span<const vm::Record> sources) {
  vm::Control control = {.stop = options_.stop, .save_seconds = options_.checkpoint_seconds};
  if (options_.progress) {
    control.progress = [&](double fraction) {
      options_.progress((state_.finished + fraction * sources.size()) / records());
    };
  }
  bool is_saving = false;
  if (!options_.checkpoint.empty()) {
    control.save = [&](const vm::Snapshot& snapshot) {
      is_saving = true;
      state_.snapshot = snapshot;
      state_.under_way = sources.size();
      save();
    };
  }
  const std::optional<vm::Snapshot> resumed = state_.snapshot;
  if (resumed) control.resume = &*resumed;
  try {
    return evaluation_->run(sources, control);
  } catch (const FileError& error) {
    // The evaluation does not know which file its snapshot came from.
    if (!resumed || is_saving) throw;
    throw FileError(fmt::format("{}: invalid contents: {}", options_.checkpoint, error.what()));
  }
}

Batch Runner::evaluate(const std::vector<JoinedRecord>& group) {
  std::vector<vm::Record> sources;
  for (const JoinedRecord& record : group) {
    sources.emplace_back();
    for (const EncryptedRecord& part : record.parts)
      sources.back().push_back({&part.batch->bundle, part.byte});
  }
  vm::Results results = run_group(sources);
  state_.snapshot.reset();
  state_.report = report();
  // A result's placements are its outputs in order, and so are the file's fields.
  for (uint32_t field = 0; vm::Placement & placement : results.layout.placements)
    placement.variable = field++;
  results.layout.fresh = false;
  return {static_cast<uint32_t>(sources.size()), std::move(results.layout), std::move(results.bundle)};
}

void Runner::finish(Batch batch) {
  state_.finished += batch.records;
  if (options_.fold) {
    folded_ = std::make_shared<const Batch>(std::move(batch));
  } else {
    writer_->write(batch);
  }
}

vm::Report Runner::report() const {
  vm::Report sum = earlier_;
  if (evaluation_) sum.add(evaluation_->report());
  return sum;
}

}  // namespace lutra::api
