#include "vm/run/scheduler.h"

#include <tbb/spin_mutex.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <queue>
#include <thread>

#include "lutra/error.h"
#include "runtime/lhe/evaluator.h"
#include "vm/plan/cost.h"

namespace lutra::vm {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Queue = std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>>;

constexpr size_t kMaxBatch = runtime::lhe::Evaluator::kMaxBatch;
/// How long an idle thread waits for small steps in progress to fill its batch, or to give it work.
constexpr Seconds kPatience(1.5e-3);
constexpr Seconds kProgressPeriod(0.1);
/// How far past the first unfinished step another may start, which bounds the memory in use.
constexpr uint32_t kStepsAhead = 16384, kSelectorsAhead = 96, kSelectorsAheadPerThread = 16;

class Scheduler {
 public:
  Scheduler(const Plan& plan, const Dependencies& dependencies, uint32_t lanes, Runner& runner,
            const std::stop_token& stop, const std::function<void(double)>& progress)
      : plan_(plan),
        dependencies_(dependencies),
        lanes_(lanes),
        runner_(runner),
        stop_(stop),
        progress_(progress) {
    for (const uint32_t count : dependencies.refreshes) unstarted_.push_back(count * lanes);
    for (uint32_t step = 0; step < plan.steps.size(); ++step) {
      waiting_.insert(waiting_.end(), lanes, dependencies.steps[step].inputs);
      total_work_ += work_of(step) * lanes;
    }
    for (uint32_t task = 0; task < waiting_.size(); ++task) {
      if (waiting_[task] == 0) make_ready(task);
    }
  }

  void run() {
    workers_ = 1;
    group_.run_and_wait([this] { work(); });
    if (first_unfinished_ < waiting_.size()) throw Stopped("stopped");
  }

 private:
  static constexpr uint32_t kDone = UINT32_MAX;

  /// What a thread has taken on: one small step, or refreshes.
  struct Share {
    std::array<Task, kMaxBatch> tasks;
    size_t count = 0;
    bool refreshes = false, spare_core = false;
    Clock::time_point start, expected_end;
  };

  bool is_refresh(uint32_t step) const { return plan_.steps[step].rotates(); }
  uint64_t work_of(uint32_t step) const {
    const Step& made = plan_.steps[step];
    if (made.rotates() || made.is<step::Table>()) return kRefreshCmuxes;
    return made.is<step::Expand>() ? made.result_count * static_cast<uint64_t>(kExpandBitTime / kCmuxTime)
                                   : 1;
  }
  static uint32_t generation_of(uint64_t entry) { return entry >> 32; }

  bool is_in_reach(uint32_t task) const {
    const uint32_t step = task / lanes_;
    const uint32_t first = first_unfinished_ / lanes_;
    const uint32_t selectors =
        dependencies_.steps[step].selectors_before - dependencies_.steps[first].selectors_before;
    return step - first <= kStepsAhead / lanes_ &&
           selectors <= (kSelectorsAhead + kSelectorsAheadPerThread * threads_) / lanes_;
  }

  void make_ready(uint32_t task) {
    if (!is_in_reach(task)) return held_.push(task);
    const uint32_t step = task / lanes_;
    (is_refresh(step) ? refreshes_ : small_)
        .push(uint64_t{dependencies_.steps[step].generation} << 32 | task);
  }

  Task pop(Queue& queue) const {
    const auto task = static_cast<uint32_t>(queue.top());
    queue.pop();
    return {task / lanes_, task % lanes_};
  }

  /// How many of `count` refreshes to take, so that all threads finish together.
  size_t batch_for(size_t count, Clock::time_point now) const {
    double total = static_cast<double>(count);
    for (const Clock::time_point end : busy_until_)
      total += std::max(0.0, Seconds(end - now) / refresh_time_);
    const double mine = std::max(1.0, std::ceil(total / threads_ - 0.25));
    return std::min<size_t>(count, std::ceil(mine / std::ceil(mine / kMaxBatch)));
  }

  void take_refreshes(Share& share, bool patient) {
    share.start = Clock::now();
    const uint32_t generation = generation_of(refreshes_.top());
    const size_t coming = small_running_ > 0 ? std::min(unstarted_[generation], kMaxBatch * threads_) : 0;
    const size_t wanted = batch_for(std::max(refreshes_.size(), coming), share.start);
    if (wanted > refreshes_.size() && patient) return;
    for (; share.count < wanted && !refreshes_.empty(); ++share.count) {
      --unstarted_[generation_of(refreshes_.top())];
      share.tasks[share.count] = pop(refreshes_);
    }
    share.refreshes = true;
    share.spare_core =
        threads_ > 1 && share.count == 1 && coming <= 1 && refreshes_.empty() && busy_until_.empty();
    share.expected_end =
        share.start + std::chrono::duration_cast<Clock::duration>(refresh_time_ * share.count);
    busy_until_.push_back(share.expected_end);
  }

  /// Small steps go first as long as they lead to refreshes as early as those that are ready.
  Share take(bool patient) {
    Share share;
    if (!refreshes_.empty() &&
        (small_.empty() || generation_of(small_.top()) > generation_of(refreshes_.top()))) {
      take_refreshes(share, patient);
    }
    if (share.count == 0 && !small_.empty()) {
      share.tasks[share.count++] = pop(small_);
      ++small_running_;
    }
    return share;
  }

  void finish(const Share& share) {
    if (share.refreshes) {
      busy_until_.erase(std::ranges::find(busy_until_, share.expected_end));
      refresh_time_ += (Seconds(Clock::now() - share.start) / share.count - refresh_time_) / 4;
    } else {
      --small_running_;
    }
    for (const Task task : std::span(share.tasks).first(share.count)) {
      waiting_[task.step * lanes_ + task.lane] = kDone;
      done_work_ += work_of(task.step);
      for (const uint32_t user : dependencies_.users_of(task.step)) {
        if (--waiting_[user * lanes_ + task.lane] == 0) make_ready(user * lanes_ + task.lane);
      }
    }
    while (first_unfinished_ < waiting_.size() && waiting_[first_unfinished_] == kDone) ++first_unfinished_;
    for (; !held_.empty() && is_in_reach(held_.top()); held_.pop()) make_ready(held_.top());
    changes_.fetch_add(1, std::memory_order_relaxed);
  }

  void perform(const Share& share) {
    if (share.refreshes) {
      runner_.refresh(std::span(share.tasks).first(share.count), share.spare_core);
    } else {
      runner_.run(share.tasks[0]);
    }
    if (!progress_) return;
    if (tbb::spin_mutex::scoped_lock lock;
        lock.try_acquire(progress_mutex_) && Clock::now() - told_ > kProgressPeriod) {
      told_ = Clock::now();
      progress_(static_cast<double>(done_work_) / static_cast<double>(total_work_));
    }
  }

  /// A worker leaves when it has nothing to do, and another is started whenever there is work to spare.
  void work() {
    Clock::time_point idle_since;
    bool patient = true;
    for (Share share;;) {
      tbb::spin_mutex::scoped_lock lock(mutex_);
      if (share.count > 0) finish(share), idle_since = {}, patient = true;
      const bool ending = stop_.stop_requested() || tbb::is_current_task_group_canceling();
      share = ending ? Share{} : take(patient);
      if (share.count == 0 && (ending || !patient || small_running_ == 0)) {
        --workers_;
        return;
      }
      const bool recruit = share.count > 0 && workers_ < threads_ && !(small_.empty() && refreshes_.empty());
      workers_ += recruit;
      const uint32_t seen = changes_.load(std::memory_order_relaxed);
      lock.release();

      if (recruit) group_.run([this] { work(); });
      if (share.count > 0) {
        perform(share);
        continue;
      }
      if (idle_since == Clock::time_point()) idle_since = Clock::now();
      while ((patient = Clock::now() - idle_since < kPatience) &&
             changes_.load(std::memory_order_relaxed) == seen) {
        std::this_thread::yield();
      }
    }
  }

  const Plan& plan_;
  const Dependencies& dependencies_;
  const uint32_t lanes_;
  const size_t threads_ = tbb::this_task_arena::max_concurrency();
  Runner& runner_;
  const std::stop_token& stop_;
  const std::function<void(double)>& progress_;
  tbb::task_group group_;

  tbb::spin_mutex mutex_;
  std::vector<uint32_t> waiting_;  ///< For each task, step by step and then lane by lane: its missing inputs.
  size_t first_unfinished_ = 0;
  Queue small_, refreshes_;        ///< The ready tasks, by generation and then in order.
  Queue held_;                     ///< Those that are ready but out of reach.
  std::vector<size_t> unstarted_;  ///< Refreshes, by generation.
  std::vector<Clock::time_point> busy_until_;
  Seconds refresh_time_{refresh_seconds()};
  size_t workers_ = 0, small_running_ = 0;
  std::atomic<uint32_t> changes_ = 0;

  tbb::spin_mutex progress_mutex_;
  Clock::time_point told_ = Clock::now();
  uint64_t total_work_ = 0;
  std::atomic<uint64_t> done_work_ = 0;
};

}  // namespace

void schedule(const Plan& plan, const Dependencies& dependencies, uint32_t lanes, Runner& runner,
              const std::stop_token& stop, const std::function<void(double)>& progress) {
  Scheduler(plan, dependencies, lanes, runner, stop, progress).run();
}

}  // namespace lutra::vm
