#include "vm/run/compiled_job.h"

#include <algorithm>
#include <utility>

#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::vm {
namespace {

/// A job is looked for one by one.
constexpr size_t kMostCompiledJobs = 64;

size_t bytes_of_values(const Memory& memory) {
  size_t bytes = 0;
  for (const isa::Elements& elements : memory)
    bytes += sizeof(isa::Elements) + elements.size() * sizeof(uint64_t);
  return bytes;
}

}  // namespace

CompiledJob::CompiledJob(Job job, const runtime::lhe::Parameters& parameters, const std::stop_token& stop)
    : job_(std::move(job)), parameters_(parameters), noise_(runtime::lhe::noise_model(parameters)) {
  for (const Layout& source : job_.sources) check_noise(source.noise);
  steps_ = check(job_, stop) * (1 + job_.later.size());
}

void CompiledJob::check_noise(double variance) const {
  if (!(variance <= noise_.limit))
    throw FileError("an input has more noise than this key's parameters allow");
}

std::shared_ptr<WindowList> CompiledJob::take(Windowing windowing) {
  if (const std::scoped_lock lock(mutex_); kept_.contains(windowing))
    return kept_[windowing]->plans.finished() ? kept_[windowing]
                                              : std::move(kept_.extract(windowing).mapped());
  return std::make_shared<WindowList>(job_, noise_, windowing.weight);
}

void CompiledJob::keep(Windowing windowing, std::shared_ptr<WindowList> list) {
  const std::scoped_lock lock(mutex_);
  size_t bytes = list->bytes;
  for (const auto& [other, kept] : kept_) bytes += kept->bytes;
  if (bytes > kPlanBudget) kept_.clear();
  kept_[windowing] = std::move(list);
}

std::shared_ptr<const PlannedWindow> CompiledJob::only_window() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [windowing, list] : kept_) {
    if (list->windows.front()->layout) return list->windows.front();
  }
  return nullptr;
}

size_t CompiledJob::bytes() const {
  size_t bytes = bytes_of_values(job_.publics);
  for (const FoldedRecord& record : job_.later) bytes += bytes_of_values(record.publics);
  for (const Layout& source : job_.sources)
    bytes += sizeof(Layout) + source.placements.size() * sizeof(Placement);
  const std::scoped_lock lock(mutex_);
  for (const auto& [windowing, list] : kept_) bytes += list->bytes;
  return bytes;
}

std::shared_ptr<CompiledJob> PlanCache::compile(const Job& job, const runtime::lhe::Parameters& parameters,
                                                const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(jobs_, [&](const std::shared_ptr<CompiledJob>& known) {
    return known->parameters() == parameters && known->job() == job;
  });
  if (found != jobs_.end()) {
    jobs_.splice(jobs_.begin(), jobs_, found);
    return jobs_.front();
  }
  lock.unlock();
  trim();
  auto compiled = std::make_shared<CompiledJob>(job, parameters, stop);
  lock.lock();
  jobs_.push_front(compiled);
  return compiled;
}

size_t PlanCache::size() const {
  const std::scoped_lock lock(mutex_);
  return jobs_.size();
}

void PlanCache::trim() {
  const std::scoped_lock lock(mutex_);
  size_t bytes = 0;
  size_t count = 0;
  jobs_.remove_if([&](const std::shared_ptr<CompiledJob>& job) {
    const size_t own = job->bytes();
    if (count == kMostCompiledJobs || bytes + own > kPlanBudget) return true;
    bytes += own;
    ++count;
    return false;
  });
}

}  // namespace lutra::vm
