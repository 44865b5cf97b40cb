#include "api/records/grouper.h"

#include <algorithm>
#include <utility>

#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// A group holds at most about this many clear bytes of secret inputs, and this many public values.
constexpr size_t kMaxGroupBytes = 16 << 10, kMaxGroupPublics = 4 << 20;
/// Each group of a fold has to refresh the state, so it may hold more bytes. Its records are planned
/// together, which takes some 15 KB for each word that they add.
constexpr size_t kMaxFoldBytes = 64 << 10, kMaxFoldRecords = 1024;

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
  if (std::ranges::any_of(object.variables, isa::is_state, &isa::Variable::storage)) return;
  throw ProgramError(object.files.front().name +
                     ": --fold needs a .state variable, and the program has none");
}

vm::Layout as_stored(vm::Layout layout) {
  for (uint32_t field = 0; vm::Placement & placement : layout.placements) placement.variable = field++;
  layout.fresh = false;
  return layout;
}

void Grouper::skip_to(uint64_t position) {
  for (; position_ < position; ++position_) {
    if (!std::exchange(ahead_, std::nullopt)) joiner_.next();
  }
}

JoinedRecord& Grouper::peek() {
  if (ahead_) return *ahead_;
  ahead_ = joiner_.next();
  if (vm::Layout assumed = assumed_layout(*ahead_); !assumed.placements.empty())
    ahead_->layouts.push_back(std::move(assumed));
  return *ahead_;
}

vm::Layout Grouper::assumed_layout(const JoinedRecord& record) const {
  vm::Layout layout{.noise = options_.fresh_noise};
  if (options_.assumed.empty()) return layout;
  std::vector<std::map<uint32_t, uint32_t>> given(object_.variables.size());  // Counts, by first element.
  for (const vm::Layout& source : record.layouts) {
    for (const vm::Placement& placement : source.placements)
      given[placement.variable][placement.element] = placement.count;
  }
  for (uint32_t index = 0; index < given.size(); ++index) {
    const isa::Variable& variable = object_.variables[index];
    if (!options_.assumed[index] || (options_.fold && position_ > 0 && isa::is_state(variable.storage)))
      continue;
    given[index][variable.length] = 0;
    for (uint32_t next = 0; const auto& [first, count] : given[index]) {
      if (const uint32_t bytes = (first - next) * bytes_per_element(variable.type); bytes > 0) {
        const auto byte = static_cast<uint32_t>(vm::next_place(layout.bytes, bytes));
        layout.placements.push_back({index, next, first - next, byte});
        layout.bytes = byte + bytes;
      }
      next = first + count;
    }
  }
  return layout;
}

vm::Job Grouper::peek_job() {
  vm::Job job = make_job(object_, peek().publics, peek().layouts, machine_);
  // It goes first, so that its fault counts as the earliest.
  if (folded_)
    job.sources.insert(job.sources.begin(),
                       FieldMap(object_, fields_of(object_, is_output), {}).translate(folded_->layout));
  job.dispatch = options_.dispatch;
  job.for_throughput = !options_.fold && joiner_.count() > 1;
  return job;
}

uint64_t Grouper::most_records() {
  size_t bytes = 0;
  size_t publics = 1;
  for (const vm::Layout& layout : peek().layouts) {
    // A file of nothing but a fold's state is read once.
    const auto is_state = [&](const vm::Placement& placement) {
      return isa::is_state(object_.variables[placement.variable].storage);
    };
    if (!options_.fold || !std::ranges::all_of(layout.placements, is_state)) bytes += layout.bytes;
  }
  for (const isa::Elements& elements : peek().publics) publics += 1 + elements.size();
  const size_t fit = (options_.fold ? kMaxFoldBytes : kMaxGroupBytes) / std::max<size_t>(bytes, 1);
  return std::clamp<uint64_t>(std::min(fit, kMaxGroupPublics / publics), 1,
                              options_.fold ? kMaxFoldRecords : kMaxBatchRecords);
}

RecordGroup Grouper::take(uint64_t most) {
  RecordGroup group{peek_job()};
  vm::Job& job = group.job;
  const auto add_part = [&](const EncryptedRecord& part) {
    group.lanes.back().push_back({&part.batch->bundle, part.byte});
    group.parts.push_back(part);
  };
  for (; group.records < most; ++group.records, ++position_, ahead_.reset()) {
    JoinedRecord& record = peek();
    if (options_.fold && group.records > 0) {
      job.later.push_back({std::move(record.publics), static_cast<uint32_t>(job.sources.size())});
      job.sources.insert(job.sources.end(), record.layouts.begin(), record.layouts.end());
    } else {
      if (!options_.fold && (record.publics != job.publics || record.layouts != job.sources)) break;
      group.lanes.emplace_back();
      if (folded_) add_part({folded_, 0});
    }
    for (const EncryptedRecord& part : record.parts) add_part(part);
  }
  return group;
}

}  // namespace lutra::api
