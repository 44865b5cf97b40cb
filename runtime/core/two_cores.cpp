#include "runtime/core/two_cores.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"

namespace lutra::runtime {
namespace {

/// The leader starts alone and shares its steps once a helper offers itself. It never depends on the helper:
/// whenever the other half of a step is late, it goes on alone from that step.
class SharedRotation {
 public:
  static size_t words_of(const Rotation& rotation) {
    return size_t{rotation.batch} * rotation.shape.outputs * rotation.shape.degree;
  }

  /// `scratch` has room for the helper's accumulators and for the exchange.
  SharedRotation(const Rotation& rotation, double* scratch)
      : rotation_(rotation), copy_(scratch), exchange_(scratch + words_of(rotation)) {}

  void lead() {
    const unsigned steps = rotation_.steps();
    unsigned step = 0;
    while (step < steps && state_ != State::Offered) {
      // The longer no helper comes, the less often it is looked for.
      const Steps some = {step, std::min(steps, step + std::clamp(step / 4, 1U, 8U))};
      kernels().rotate_steps(rotation_, some);
      step = some.last;
    }
    if (step < steps) {
      std::copy_n(rotation_.accumulators, words_of(rotation_), copy_);
      first_step_ = step;
      if (advance(State::Offered, State::Shared)) step = run_half(rotation_, 0);
    }
    state_ = State::Over;
    kernels().rotate_steps(rotation_, {step, steps});
  }

  void help() {
    if (std::this_thread::get_id() == leader_ || !advance(State::Alone, State::Offered)) return;
    if (!await([&] { return state_ == State::Shared; })) return;
    Rotation own = rotation_;
    own.accumulators = copy_;
    run_half(own, 1);
  }

 private:
  enum class State : uint8_t { Alone, Offered, Shared, Over };

  struct alignas(128) Progress {
    std::atomic<unsigned> steps = 0;
  };

  /// Far longer than a step, and shorter than the wait of a thread that has lost its core.
  static constexpr std::chrono::microseconds kPatience{1000};

  bool advance(State from, State to) { return state_.compare_exchange_strong(from, to); }

  unsigned run_half(const Rotation& own, unsigned half) {
    const auto meet = [this, half](unsigned step) {
      progress_[half].steps.store(step + 1, std::memory_order_release);
      return await([&] { return progress_[1 - half].steps.load(std::memory_order_acquire) > step; });
    };
    return kernels().rotate_half(own, {first_step_, own.steps()}, {half, exchange_, meet});
  }

  /// False if the other core has gone or is late, which ends the sharing for both.
  template <class Condition>
  bool await(const Condition& ready) {
    if (ready()) return true;
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!ready()) {
      if (state_ == State::Over || std::chrono::steady_clock::now() > deadline) {
        state_ = State::Over;
        return false;
      }
    }
    return true;
  }

  const Rotation rotation_;
  double* const copy_;
  double* const exchange_;
  const std::thread::id leader_ = std::this_thread::get_id();
  unsigned first_step_ = 0;
  std::atomic<State> state_ = State::Alone;
  std::array<Progress, 2> progress_;
};

}  // namespace

void blind_rotate_on_two_cores(const Rotation& rotation) {
  thread_local Scratch<double> scratch;
  SharedRotation shared(rotation, scratch.get(3 * SharedRotation::words_of(rotation)));
  with_helper([&] { shared.lead(); }, [&] { shared.help(); });
}

}  // namespace lutra::runtime
