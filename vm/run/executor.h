#pragma once

#include <tbb/combinable.h>

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "runtime/keys.h"
#include "runtime/pool.h"
#include "vm/plan/stage.h"
#include "vm/run/scheduler.h"

namespace lutra::vm {

/// Where a record starts in an encrypted byte string, as placed by `next_place`.
struct Source {
  const runtime::lhe::Bundle* bundle = nullptr;
  uint64_t byte = 0;
};
/// One for each of the job's sources.
using Record = std::vector<Source>;

/// Runs plans on ciphertexts. Each value's memory is reused after its last read. It knows the table backends
/// only as the key's `TableBackend`s.
class Executor : private Runner {
 public:
  /// One record on its way through the windows.
  struct Lane {
    Record sources;
    std::vector<std::shared_ptr<void>>
        carried;  ///< The last plan's exports. They must not outlive the executor.
  };

  explicit Executor(const runtime::ServerKey& key) : key_(key) {}

  /// Is given each page of each lane.
  using Sink = std::function<void(size_t lane, size_t page, runtime::lhe::Term)>;

  /// Runs `plan` for all the lanes together. If it throws, they are as they were. Returns the blind rotations
  /// and CMuxes, counted as they are done, and the seconds that they took.
  Report run(const Plan& plan, const Dependencies& dependencies, std::span<Lane> lanes, const Sink& sink = {},
             const std::stop_token& stop = {}, const std::function<void(double)>& progress = {});
  /// A batch backend's tables run for all of `lanes` at once, and other steps for a few at a time.
  Report run(const Stage& stage, std::span<Lane> lanes, const Sink& sink = {},
             const std::stop_token& stop = {}, const std::function<void(double)>& progress = {});

 private:
  struct Slot {
    void* data = nullptr;
    std::atomic<uint32_t> reads = 0;
  };

  void run(Task task) override;
  void refresh(std::span<const Task> tasks, bool spare_core) override;

  void perform(const Step& step, uint32_t lane, Work& done);
  void weigh(step::Weigh weigh, uint32_t lane, runtime::lhe::Leaf& out);
  void evaluate_tables(std::span<const Task> tasks);
  void evaluate_batches(const std::stop_token& stop, const std::function<void(double)>& progress);
  void enter(const Step& step, step::Enter enter, uint32_t lane);

  Slot& slot(uint32_t index, uint32_t lane) { return slots_[index * lanes_.size() + lane]; }
  runtime::lhe::Term term(Turned operand, uint32_t lane);
  void read_input(Source source, uint32_t byte, bool is_block, runtime::lhe::Leaf& out);
  runtime::lhe::Leaf& take_leaf(const Step& step, uint32_t lane);
  std::array<runtime::lhe::Selector*, 8> take_selectors(const Step& step, uint8_t bits, uint32_t lane);
  void release(const Step& step, uint32_t lane);
  void finish_together(std::span<const Task> tasks, uint64_t rotations, double seconds);
  void give_back(Form form, void* data);
  void keep_exports();
  void clear_slots();
  Report take_report(double seconds);

  const runtime::ServerKey& key_;
  runtime::Pool<runtime::lhe::Leaf> leaves_;
  runtime::Pool<runtime::lhe::Selector> selectors_;
  const Plan* plan_ = nullptr;
  std::span<Lane> lanes_;
  std::vector<Slot> slots_;
  tbb::combinable<Report> done_;  ///< By each thread; only the lines and the conversions.
};

}  // namespace lutra::vm
