#include "vm/run/evaluation.h"

#include <algorithm>
#include <utility>

#include "lutra/error.h"
#include "runtime/registry.h"
#include "vm/plan/speed.h"
#include "vm/plan/stage.h"
#include "vm/run/page_sum.h"
#include "vm/run/plans.h"
#include "vm/stopwatch.h"
#include "vm/trace/check.h"
#include "vm/trace/dot.h"

namespace lutra::vm {

/// A stage, and where the tracer stands at its end.
struct Stretch {
  Stage stage;
  uint64_t steps = 0;
  std::optional<Layout> layout;  ///< Of the last one's results.
  double planning_seconds = 0;   ///< Until it has been reported.
};

namespace {

namespace lhe = runtime::lhe;

/// About the most `Graph::weight` that one thread gets through in a second.
constexpr double kWeightPerSecond = 16;

Stretch next_stretch(Plans& plans, const lhe::NoiseModel& noise, unsigned threads) {
  const Stopwatch planning;
  Stretch stretch{Stage(plans.next(), noise, threads), plans.steps()};
  if (plans.finished()) stretch.layout = plans.layout();
  stretch.planning_seconds = planning.seconds();
  return stretch;
}

}  // namespace

Report estimate(const Job& job, const lhe::Parameters& parameters, std::ostream* dot) {
  const Stopwatch planning;
  check(*job.object, job.publics, job.max_steps);
  const lhe::NoiseModel noise = lhe::noise_model(parameters);
  Job fresh = job;
  for (Layout& source : fresh.sources) source.noise = std::max(source.noise, noise.fresh);
  Report report;
  for (Plans plans(fresh, noise); !plans.finished();)
    report.add(Stage(plans.next(), noise, job.threads).cost(job.dispatch.records));
  report.planning_seconds = planning.seconds();
  static const double slowness = measure_slowness();
  for (auto& [line, work] : report.lines) work.seconds *= slowness;
  report.total.seconds = slowness * report.total.seconds + report.planning_seconds;
  if (dot) write_dot(job, *dot);
  return report;
}

struct Evaluation::State {
  State(Job given, const runtime::ServerKey& key)
      : job(std::move(given)), noise(lhe::noise_model(key.parameters())), executor(key) {
    const Stopwatch checking;
    for (const Layout& source : job.sources) check_noise(source.noise);
    job.dispatch.candidates.clear();
    for (const runtime::BackendEntry& entry : runtime::registered_backends()) {
      if (entry.quotes && key.has(entry.backend)) job.dispatch.candidates.push_back(entry.backend);
    }
    total_steps = check(*job.object, job.publics, job.max_steps);
    report.total.seconds = report.planning_seconds = checking.seconds();
  }

  void check_noise(double variance) const {
    if (!(variance <= noise.limit))
      throw FileError("an input has more noise than this key's parameters allow");
  }

  /// Runs a stage for all of `lanes`, and returns its pages.
  lhe::Bundle execute(const Stage& stage, std::span<Executor::Lane> lanes, uint32_t bytes,
                      const std::stop_token& stop, const std::function<void(double)>& progress) {
    PageSum pages(lanes.size(), bytes);
    executor.run(
        stage, lanes, [&](size_t lane, size_t page, lhe::Term term) { pages.add(lane, page, term); }, stop,
        progress);
    return pages.bundle(stage.page_noise());
  }

  /// One batch on its way through the windows.
  class Batch {
   public:
    Batch(State& state, std::span<const Record> records, const Control& control)
        : state_(state), control_(control), lanes_(records.begin(), records.end()) {}

    Results run() {
      if (state_.whole && !control_.resume) return finish(*state_.whole);
      Plans plans(state_.job, state_.noise, window_weight());
      if (control_.resume) resume(plans, *control_.resume);
      for (Stopwatch unsaved;;) {
        const Stopwatch window;
        Stretch stretch = next_stretch(plans, state_.noise, state_.job.threads);
        try {
          if (stretch.layout && done_steps_ == 0) return finish(state_.whole.emplace(std::move(stretch)));
          if (stretch.layout) return finish(stretch);
          advance(stretch, 0);
        } catch (const Stopped&) {
          if (boundary_) save(plans);
          throw;
        }
        if (!control_.save) continue;
        boundary_ = plans.boundary();
        if (unsaved.seconds() + window.seconds() >= control_.save_seconds) save(plans), unsaved = {};
      }
    }

   private:
    uint64_t window_weight() const {
      if (!control_.save) return Plans::kWindowWeight;
      const double weight =
          control_.save_seconds * kWeightPerSecond * state_.job.threads / static_cast<double>(lanes_.size());
      return static_cast<uint64_t>(std::clamp<double>(weight, 16, Plans::kWindowWeight));
    }

    void resume(Plans& plans, const Snapshot& snapshot) {
      state_.check_noise(snapshot.bundle.noise());
      if (plans.resume(snapshot.steps, snapshot.bundle.noise()) != snapshot.bytes ||
          snapshot.bundle.bytes() != PageSum::bytes_of(lanes_.size(), snapshot.bytes)) {
        throw FileError("the saved state does not fit this program and these inputs");
      }
      for (size_t lane = 0; lane < lanes_.size(); ++lane) {
        lanes_[lane].sources.push_back({&snapshot.bundle, PageSum::start_of(lane, snapshot.bytes)});
      }
      report_ = snapshot.report;
      earlier_seconds_ = report_.total.seconds;
      done_steps_ = snapshot.steps;
    }

    lhe::Bundle advance(Stretch& stretch, uint32_t bytes) {
      const auto steps = static_cast<double>(stretch.steps - done_steps_);
      const auto within = [&](double done) {
        control_.progress((static_cast<double>(done_steps_) + done * steps) /
                          static_cast<double>(std::max<uint64_t>(1, state_.total_steps)));
      };
      // The lanes keep their state until all have finished, so that a stop can still save it.
      std::vector<Executor::Lane> lanes = lanes_;
      lhe::Bundle pages = state_.execute(stretch.stage, lanes, bytes, control_.stop,
                                         control_.progress ? within : std::function<void(double)>());
      if (control_.progress) within(1);
      lanes_ = std::move(lanes);
      done_steps_ = stretch.steps;
      report_.add(stretch.stage.cost(lanes_.size()));
      report_.planning_seconds += std::exchange(stretch.planning_seconds, 0);
      report_.total.seconds = earlier_seconds_ + elapsed_.seconds();
      return pages;
    }

    Results finish(Stretch& stretch) {
      Results results{*stretch.layout, advance(stretch, stretch.layout->bytes)};
      results.layout.noise = results.bundle.noise();
      state_.report.add(report_);
      return results;
    }

    void save(const Plans& plans) {
      const Stage stage(plans.pack(*boundary_), state_.noise, state_.job.threads);
      std::vector<Executor::Lane> lanes = lanes_;
      control_.save({boundary_->steps, boundary_->bytes,
                     state_.execute(stage, lanes, boundary_->bytes, {}, {}), report_});
      boundary_.reset();
    }

    State& state_;
    const Control& control_;
    std::vector<Executor::Lane> lanes_;
    std::optional<Plans::Boundary> boundary_;  ///< The last one, unless it has been saved.
    uint64_t done_steps_ = 0;
    Report report_;
    Stopwatch elapsed_;
    double earlier_seconds_ = 0;
  };

  Job job;
  lhe::NoiseModel noise;
  Executor executor;
  uint64_t total_steps = 0;
  std::optional<Stretch> whole;  ///< The plan of a program that is one window.
  Report report;
};

Evaluation::Evaluation(Job job, const runtime::ServerKey& key)
    : state_(std::make_unique<State>(std::move(job), key)) {}
Evaluation::~Evaluation() = default;

Results Evaluation::run(std::span<const Record> batch, const Control& control) {
  return State::Batch(*state_, batch, control).run();
}

size_t Evaluation::batch_size(double seconds) {
  if (!state_->whole) {
    const Stopwatch planning;
    Plans plans(state_->job, state_->noise);
    Stretch first = next_stretch(plans, state_->noise, state_->job.threads);
    state_->report.total.seconds += planning.seconds();
    if (!first.layout || first.stage.cost().total.seconds > seconds) return first.stage.lanes();
    state_->whole = std::move(first);
  }
  constexpr double kMostRecords = 4096;
  const Stage& stage = state_->whole->stage;
  const size_t lanes = stage.lanes();
  const double each = stage.cost(lanes).total.seconds / static_cast<double>(lanes);
  return std::max(lanes,
                  static_cast<size_t>(std::min(kMostRecords, seconds / (each + 1e-9))) / lanes * lanes);
}

const Report& Evaluation::report() const { return state_->report; }

}  // namespace lutra::vm
