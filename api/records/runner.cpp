#include "api/records/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/fields.h"
#include "lutra/cluster.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// A group is sized for about this much work, and holds at most about this many clear bytes of input.
constexpr double kGroupSeconds = 5;
constexpr size_t kMaxGroupBytes = 16 << 10;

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

void Runner::run(Dealer& dealer, std::shared_ptr<const Batch> folded) {
  folded_ = std::move(folded);
  while (std::optional<Share> share = dealer.take(appetite())) {
    skip_to(share->first);
    for (const uint64_t end = share->first + share->records; position_ < end;) {
      if (options_.stop.stop_requested()) throw Stopped("the run was stopped");
      const uint64_t first = position_;
      const std::vector<JoinedRecord> group = next_group(end - first, share->snapshot.has_value());
      Batch batch = evaluate(dealer, first, group, std::exchange(share->snapshot, std::nullopt));
      if (options_.fold) folded_ = std::make_shared<const Batch>(batch);
      dealer.put({first, static_cast<uint32_t>(group.size()), std::move(batch)}, report());
      if (options_.progress) options_.progress(static_cast<double>(dealer.finished()) / joiner_.count());
    }
  }
}

Appetite Runner::appetite() {
  if (options_.cluster == nullptr || position_ == joiner_.count()) return {joiner_.count()};
  // The record that comes next here stands in for those that will be dealt.
  if (!evaluation_) plan_for(peek());
  const uint64_t most = group_size(joiner_.count());
  return {most, most == 1 ? 1 : evaluation_->batch_size(0)};
}

void Runner::skip_to(uint64_t position) {
  for (; position_ < position; ++position_) {
    if (!std::exchange(ahead_, std::nullopt)) joiner_.next();
  }
}

const JoinedRecord& Runner::peek() {
  if (ahead_) return *ahead_;
  ahead_ = joiner_.next();
  if (folded_) {
    // It goes first, so that its fault counts as the earliest.
    ahead_->layouts.insert(ahead_->layouts.begin(),
                           FieldMap(object_, fields_of(object_, is_output), {}).translate(folded_->layout));
    ahead_->parts.insert(ahead_->parts.begin(), {folded_, 0});
  }
  return *ahead_;
}

void Runner::plan_for(const JoinedRecord& record) {
  if (evaluation_ && shares_plan(job_, record)) return;
  earlier_ = report();
  job_ = make_job(object_, record.publics, record.layouts, machine_);
  const uint64_t ranks = options_.cluster != nullptr ? options_.cluster->size() : 1;
  job_.dispatch.records = options_.fold ? 1 : (joiner_.count() + ranks - 1) / ranks;
  job_.for_throughput = !options_.fold && joiner_.count() > 1;
  evaluation_.emplace(job_, key_);
}

size_t Runner::group_size(uint64_t left) {
  size_t bytes = 1;
  for (const vm::Layout& layout : job_.sources) bytes += layout.bytes;
  const auto most = std::min<uint64_t>({kMaxBatchRecords, kMaxGroupBytes / bytes, left});
  if (options_.fold || most <= 1) return 1;
  const double seconds =
      options_.checkpoint.empty() ? kGroupSeconds : std::min(kGroupSeconds, options_.checkpoint_seconds / 2);
  return std::min<uint64_t>(most, evaluation_->batch_size(seconds));
}

std::vector<JoinedRecord> Runner::next_group(uint64_t left, bool is_resumed) {
  plan_for(peek());
  std::vector<JoinedRecord> group;
  for (const size_t size = is_resumed ? left : group_size(left);
       group.size() < size && shares_plan(job_, peek());) {
    group.push_back(*std::exchange(ahead_, std::nullopt));
    ++position_;
  }
  if (is_resumed && group.size() < left) {
    throw FileError(options_.checkpoint +
                    ": invalid contents: a snapshot is of records that do not run alike");
  }
  return group;
}

vm::Results Runner::run_group(Dealer& dealer, uint64_t first, std::span<const vm::Record> sources,
                              const std::optional<vm::Snapshot>& resumed) {
  vm::Control control = {.stop = options_.stop, .save_seconds = options_.checkpoint_seconds};
  if (options_.progress) {
    control.progress = [&](double fraction) {
      options_.progress((dealer.finished() + fraction * sources.size()) / joiner_.count());
    };
  }
  bool is_saving = false;
  if (!options_.checkpoint.empty()) {
    control.save = [&](const vm::Snapshot& snapshot) {
      is_saving = true;
      dealer.put({first, static_cast<uint32_t>(sources.size()), snapshot}, {});
    };
  }
  if (resumed) control.resume = &*resumed;
  try {
    return evaluation_->run(sources, control);
  } catch (const FileError& error) {
    // The evaluation does not know which file its snapshot came from.
    if (!resumed || is_saving) throw;
    throw FileError(fmt::format("{}: invalid contents: {}", options_.checkpoint, error.what()));
  }
}

Batch Runner::evaluate(Dealer& dealer, uint64_t first, const std::vector<JoinedRecord>& group,
                       const std::optional<vm::Snapshot>& resumed) {
  std::vector<vm::Record> sources;
  for (const JoinedRecord& record : group) {
    sources.emplace_back();
    for (const EncryptedRecord& part : record.parts)
      sources.back().push_back({&part.batch->bundle, part.byte});
  }
  vm::Results results = run_group(dealer, first, sources, resumed);
  // A result's placements are its outputs in order, and so are the file's fields.
  for (uint32_t field = 0; vm::Placement & placement : results.layout.placements)
    placement.variable = field++;
  results.layout.fresh = false;
  return {static_cast<uint32_t>(sources.size()), std::move(results.layout), std::move(results.bundle)};
}

vm::Report Runner::report() const {
  vm::Report sum = earlier_;
  if (evaluation_) sum.add(evaluation_->report());
  return sum;
}

}  // namespace lutra::api
