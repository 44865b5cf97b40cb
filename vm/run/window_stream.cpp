#include "vm/run/window_stream.h"

#include <utility>

#include "vm/stopwatch.h"

namespace lutra::vm {
namespace {

size_t bytes_of_window(const PlannedWindow& window) {
  // A live value is a node, a place in a page and the description of its bits.
  constexpr size_t kLiveValueBytes = 1024;
  return window.stage.bytes() +
         (window.boundary ? window.boundary->window.graph.nodes().size() * kLiveValueBytes : 0);
}

}  // namespace

WindowStream::WindowStream(CompiledJob& job, Windowing windowing, const std::stop_token& stop)
    : job_(job),
      windowing_(windowing),
      list_(job.take(windowing)),
      pass_on_(stop, [this] { stop_.request_stop(); }) {}

WindowStream::~WindowStream() {
  if (!is_planning_) return;
  stop_.request_stop();
  try {
    planner_.wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody wants that window now
  }
}

std::optional<uint32_t> WindowStream::resume(uint64_t steps, double noise) {
  list_ = std::make_shared<WindowList>(job_.job(), job_.noise(), windowing_.weight);
  is_kept_ = false;
  return list_->plans.resume(steps, noise, stop_.get_token());
}

void WindowStream::plan_another() {
  const Stopwatch stopwatch;
  Plans& plans = list_->plans;
  PlannedWindow window{Stage(plans.next(stop_.get_token()), job_.noise(), job_.job().threads), plans.steps()};
  window.operations = plans.operations();
  if (plans.finished()) {
    window.layout = plans.layout();
  } else if (windowing_.has_boundaries) {
    window.boundary = plans.boundary();
  }
  ahead_ = std::make_shared<const PlannedWindow>(std::move(window));
  ahead_seconds_ = stopwatch.seconds();
}

void WindowStream::await_another() {
  if (std::exchange(is_planning_, false)) {
    planner_.wait();
  } else {
    plan_another();
  }
  planning_seconds_ += ahead_seconds_;
  list_->bytes += bytes_of_window(*ahead_);
  is_kept_ = is_kept_ && list_->bytes <= kPlanBudget;
  if (!is_kept_) list_->windows.clear();
  position_ = list_->windows.size();
  list_->windows.push_back(std::move(ahead_));
  if (is_kept_ && list_->plans.finished()) job_.keep(windowing_, list_);
}

std::shared_ptr<const PlannedWindow> WindowStream::next() {
  if (position_ == list_->windows.size()) await_another();
  std::shared_ptr<const PlannedWindow> window = list_->windows[position_++];
  if (position_ == list_->windows.size() && !window->layout) {
    is_planning_ = true;
    planner_.run([this] { plan_another(); });
  }
  return window;
}

std::shared_ptr<const PlannedWindow> WindowStream::first() && {
  if (list_->windows.empty()) await_another();
  if (is_kept_ && !list_->plans.finished()) job_.keep(windowing_, list_);
  return list_->windows.front();
}

Stage WindowStream::pack(const Plans::Boundary& boundary) const {
  return {list_->plans.pack(boundary), job_.noise(), job_.job().threads};
}

}  // namespace lutra::vm
