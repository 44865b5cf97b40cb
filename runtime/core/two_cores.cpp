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

/// Both cores keep a whole accumulator. Each step they compute one half each and swap them, so a step has one
/// meeting. The leader never depends on the helper: it can always compute the other half itself.
class SharedRotation {
 public:
  SharedRotation(const Rotation& rotation, double* scratch)
      : rotation_(rotation), words_(words_of(rotation)), scratch_(scratch) {}

  static size_t words_of(const Rotation& rotation) {
    return size_t{rotation.shape.outputs} * rotation.shape.degree;
  }

  /// The helper's accumulator, and two slots for each core's half.
  static size_t scratch_words(const Rotation& rotation) { return 3 * words_of(rotation); }

  void lead() {
    unsigned step = 0;
    for (; step < rotation_.steps() && state_ != State::Offered; ++step) run_alone(step, 1);
    if (step < rotation_.steps()) {
      std::copy_n(rotation_.accumulators, words_, scratch_);
      first_step_ = step;
      state_ = State::Shared;
      while (step < rotation_.steps() && run_shared(rotation_, step, 0)) ++step;
    }
    state_ = State::Over;
    if (step < rotation_.steps()) run_alone(step, rotation_.steps() - step);
  }

  void help() {
    State expected = State::Alone;
    if (std::this_thread::get_id() == leader_ || !state_.compare_exchange_strong(expected, State::Offered))
      return;
    if (!await([&] { return state_ == State::Shared; })) return;
    Rotation own = rotation_;
    own.accumulators = scratch_;
    unsigned step = first_step_;
    while (step < own.steps() && run_shared(own, step, 1)) ++step;
  }

 private:
  enum class State : uint8_t { Alone, Offered, Shared, Over };

  struct alignas(128) Progress {
    std::atomic<unsigned> steps = 0;
  };

  /// Far longer than a step, and shorter than the time slice of a thread that has lost its core.
  static constexpr std::chrono::microseconds kPatience{500};

  double* slot(unsigned half, unsigned step) const {
    return scratch_ + words_ + (2 * half + step % 2) * words_ / 2;
  }

  void run_alone(unsigned step, unsigned count) const {
    const unsigned bits_per_step = rotation_.bits / rotation_.steps();
    Rotation part = rotation_;
    part.key += step * part.shape.words();
    part.turns += step * bits_per_step;
    part.bits = count * bits_per_step;
    kernels().blind_rotate(part);
  }

  /// False, with the accumulator unchanged, if the other core has gone or is late.
  bool run_shared(const Rotation& own, unsigned step, unsigned half) {
    kernels().rotate_half(own, step, half, slot(half, step));
    progress_[half].steps.store(step + 1, std::memory_order_release);
    if (!await([&] { return progress_[1 - half].steps.load(std::memory_order_acquire) > step; }))
      return false;
    kernels().join_halves(own, slot(0, step), slot(1, step));
    return true;
  }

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
  const size_t words_;
  double* const scratch_;
  const std::thread::id leader_ = std::this_thread::get_id();
  unsigned first_step_ = 0;
  std::atomic<State> state_ = State::Alone;
  std::array<Progress, 2> progress_;
};

}  // namespace

void blind_rotate_on_two_cores(const Rotation& rotation) {
  thread_local Scratch<double> scratch;
  SharedRotation shared(rotation, scratch.get(SharedRotation::scratch_words(rotation)));
  with_helper([&] { shared.lead(); }, [&] { shared.help(); });
}

}  // namespace lutra::runtime
