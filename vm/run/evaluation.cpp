#include "vm/run/evaluation.h"

#include <algorithm>
#include <utility>

#include "lutra/error.h"
#include "vm/run/page_sum.h"
#include "vm/run/window_stream.h"
#include "vm/stopwatch.h"

namespace lutra::vm {
namespace {

namespace lhe = runtime::lhe;

/// About the most `Graph::weight` that one thread gets through in a second.
constexpr double kWeightPerSecond = 16;

/// Windows that end in time for each snapshot.
Windowing windowing_for(const CompiledJob& job, size_t records, const Control& control) {
  if (!control.save) return {};
  const double weight =
      control.save_seconds * kWeightPerSecond * job.job().threads / static_cast<double>(records);
  return {static_cast<uint64_t>(std::clamp<double>(weight, 16, Plans::kWindowWeight)), true};
}

/// One group of records on its way through the windows.
class Evaluation {
 public:
  Evaluation(CompiledJob& job, Executor& executor, std::span<const Record> records,
             std::span<const uint32_t> sizes, const Control& control)
      : job_(job),
        executor_(executor),
        sizes_(sizes),
        control_(control),
        lanes_(records.begin(), records.end()) {}

  std::vector<Results> run() {
    if (const auto whole = job_.only_window(); whole && !control_.resume && needs_no_snapshot(*whole))
      return finish(*whole);
    WindowStream windows(job_, windowing_for(job_, lanes_.size(), control_), control_.stop);
    if (control_.resume) resume(windows, *control_.resume);
    for (Stopwatch unsaved;;) {
      const Stopwatch stopwatch;
      try {
        std::shared_ptr<const PlannedWindow> window = windows.next();
        report_.planning_seconds = windows.planning_seconds();
        if (window->layout) return finish(*window);
        advance(*window, {});
        if (control_.save) unsaved_ = std::move(window);
      } catch (const Stopped&) {
        if (unsaved_) save(windows);
        throw;
      }
      if (unsaved_ && unsaved.seconds() + stopwatch.seconds() >= control_.save_seconds)
        save(windows), unsaved = {};
    }
  }

 private:
  bool needs_no_snapshot(const PlannedWindow& window) const {
    return !control_.save || window.stage.cost().total.seconds <= control_.save_seconds / 2;
  }

  void resume(WindowStream& windows, const Snapshot& snapshot) {
    job_.check_noise(snapshot.bundle.noise());
    if (snapshot.facts != job_.job().facts ||
        windows.resume(snapshot.steps, snapshot.bundle.noise()) != snapshot.bytes ||
        snapshot.bundle.bytes() != PageSum::bytes_of(lanes_.size(), snapshot.bytes)) {
      throw FileError("the saved state does not fit this program and these inputs");
    }
    for (size_t lane = 0; lane < lanes_.size(); ++lane)
      lanes_[lane].sources.push_back({&snapshot.bundle, PageSum::start_of(lane, snapshot.bytes)});
    report_ = snapshot.report;
    done_steps_ = snapshot.steps;
  }

  void advance(const PlannedWindow& window, const Executor::Sink& sink) {
    const auto steps = static_cast<double>(window.steps - done_steps_);
    const auto total =
        static_cast<double>(std::max({uint64_t{1}, window.steps, window.layout ? 0 : job_.steps()}));
    const auto within = [&](double done) {
      control_.progress((static_cast<double>(done_steps_) + done * steps) / total);
    };
    // The lanes keep their state until all have finished, so that a stop can still save it.
    std::vector<Executor::Lane> lanes = lanes_;
    Report done = executor_.run(window.stage, lanes, sink, control_.stop,
                                control_.progress ? within : std::function<void(double)>());
    if (control_.progress) within(1);
    lanes_ = std::move(lanes);
    done_steps_ = window.steps;
    // These two belong to the plan, and cannot be counted.
    Report planned = window.stage.cost(lanes_.size());
    done.log2_failure = planned.log2_failure;
    done.nodes = std::move(planned.nodes);
    report_.add(done);
  }

  std::vector<Results> finish(const PlannedWindow& window) {
    std::vector<PageSum> sums;
    std::vector<std::pair<size_t, size_t>> places;  // Each lane's sum, and its record there.
    for (const uint32_t size : sizes_) {
      for (size_t record = 0; record < size; ++record) places.emplace_back(sums.size(), record);
      sums.emplace_back(size, window.layout->bytes);
    }
    advance(window, [&](size_t lane, size_t page, lhe::Term term) {
      sums[places[lane].first].add(places[lane].second, page, term);
    });
    std::vector<Results> results;
    for (const PageSum& sum : sums) {
      results.push_back({*window.layout, sum.bundle(window.stage.page_noise()), std::exchange(report_, {})});
      results.back().layout.noise = results.back().bundle.noise();
    }
    return results;
  }

  void save(const WindowStream& windows) {
    const Plans::Boundary& boundary = *unsaved_->boundary;
    const Stage stage = windows.pack(boundary);
    std::vector<Executor::Lane> lanes = lanes_;
    PageSum pages(lanes.size(), boundary.bytes);
    executor_.run(stage, lanes, pages.sink());
    control_.save(
        {boundary.steps, boundary.bytes, pages.bundle(stage.page_noise()), report_, job_.job().facts});
    unsaved_.reset();
  }

  CompiledJob& job_;
  Executor& executor_;
  std::span<const uint32_t> sizes_;
  const Control& control_;
  std::vector<Executor::Lane> lanes_;
  std::shared_ptr<const PlannedWindow> unsaved_;  ///< The last one that has run, unless it has been saved.
  uint64_t done_steps_ = 0;
  Report report_;
};

}  // namespace

Results evaluate(CompiledJob& job, Executor& executor, std::span<const Record> records,
                 const Control& control) {
  const auto all = static_cast<uint32_t>(records.size());
  return std::move(evaluate_apart(job, executor, records, {&all, 1}, control).front());
}

std::vector<Results> evaluate_apart(CompiledJob& job, Executor& executor, std::span<const Record> records,
                                    std::span<const uint32_t> sizes, const Control& control) {
  return Evaluation(job, executor, records, sizes, control).run();
}

GroupSize group_size(CompiledJob& job, double seconds, const std::stop_token& stop) {
  const std::shared_ptr<const PlannedWindow> first = WindowStream(job, {}, stop).first();
  const size_t lanes = first->stage.lanes();
  if (!first->layout) return {lanes, lanes};
  constexpr double kMostRecords = 4096;
  const double each = first->stage.cost(lanes).total.seconds / static_cast<double>(lanes);
  return {lanes, std::max(lanes, static_cast<size_t>(std::min(kMostRecords, seconds / (each + 1e-9))) /
                                     lanes * lanes)};
}

}  // namespace lutra::vm
