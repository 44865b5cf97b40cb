#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "lutra/error.h"
#include "vm/bounds.h"
#include "vm/job.h"
#include "vm/trace/counters.h"
#include "vm/trace/liveness.h"
#include "vm/trace/order.h"
#include "vm/trace/path.h"

namespace lutra::vm {

class Interpreter;

/// The refusal of a loop or a recursion that a bound would put right.
class Unbounded : public ProgramError {
 public:
  Unbounded(const std::string& message, uint32_t start, bool recursion)
      : ProgramError(message), instruction(start), is_recursion(recursion) {}

  uint32_t instruction;
  bool is_recursion;
};

/// Runs a program with public values as they are and secret ones as nodes of a graph, down both sides of
/// every secret branch. What is secret, and the order of steps, do not depend on whether it records, nor on
/// where windows are cut. The job must outlive it.
class Tracer {
 public:
  /// One that does not record can be restored, and records from then on.
  explicit Tracer(const Job& job, bool recording = true);
  /// One for checks, which never records, and tries the job with these bounds.
  Tracer(const Job& job, Bounds bounds) : Tracer(job, false, !job.facts, std::move(bounds)) {}
  Tracer(const Tracer&) = delete;

  /// What a step did, for those who watch for loops that never end.
  struct Event {
    uint32_t instruction = 0;
    bool on_secret = false;  ///< It was a branch on a secret.
    bool decided = false;    ///< It was a branch on public values.
    bool counted = false;    ///< It passed a bound, or an `assert` of a public value, which may be a count.
    /// The public index or address that it read at. A walk along an array can end a loop at the array's end.
    std::optional<uint64_t> walked;
    bool returned = false;  ///< The path that comes next has just come back to a loop's head.
  };

  bool finished() const { return current_.place.front() == kEnd && pending_.empty(); }
  /// Runs one instruction of the earliest path. At a secret branch, the debugger follows the side `taken`.
  Event step(bool taken = false);
  /// The debugger's, whose registers say which turns of a loop it follows.
  void follow(const Interpreter& interpreter) { followed_ = &interpreter; }
  uint64_t steps() const { return steps_; }
  const Path& current() const { return current_; }
  /// The other live paths, by place.
  const std::map<std::vector<uint32_t>, Path>& pending() const { return pending_; }
  const Order& order() const { return order_; }
  /// The number of the newest memory object.
  uint32_t last_object() const { return memory_.last_object(); }
  /// What the current path has at an address; 0 if no object is there.
  Datum peek(uint64_t address, uint8_t size);
  /// Whether the same is public about the two paths; with `facts`, also whether the same is known of their
  /// secrets.
  bool look_alike(const Path& a, const Path& b, bool facts);
  /// The refusal to give if the run goes too deep or too far in a recursion that hangs on a secret.
  std::optional<Unbounded> blame_recursion(const std::string& limit) const;

  const Graph& graph() const { return recorder_.graph(); }
  /// Hands over the nodes so far, and starts a graph that carries the live values.
  Window cut();
  /// Once finished: the last nodes, and the result's pages.
  Window finish(Layout& layout);

  /// Straight after `cut`: the pages of a byte string, of `bytes`, that holds every live secret.
  Window snapshot(uint32_t& bytes);
  /// For a tracer that has taken as many steps without recording: takes its secrets from such a byte
  /// string, which is input file `source`, and starts to record. Returns the bytes that it must have.
  uint32_t restore(uint32_t source);

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;

  Tracer(const Job& job, bool recording, bool only_secrecy, Bounds bounds);

  // tracer.cpp: control.
  void schedule(Event& event);
  void control(const isa::Instruction& instruction, Event& event);
  void branch(const isa::Instruction& instruction, bool taken, Event& event);
  void call(const isa::Instruction& instruction);
  void go_back();
  void go_to(Path& path, uint32_t target) const;
  void jump(Path& path, uint32_t target) const;
  void halt(Path& path) const;
  void fault(const Datum& bad, uint32_t instruction);
  bool require(const Datum& condition, uint8_t width);
  void come_back(Event& event);
  void set_aside(Path path);
  void resume(Path& path) const;
  bool choose_path(Event& event);
  [[noreturn]] void refuse(std::string_view message) const;
  [[noreturn]] void refuse_unset(uint32_t variable) const;

  // execute.cpp: the instructions that compute, load and store.
  Calculator calculator() { return Calculator(recorder_, current_.assumptions); }
  /// An operand that is computed with, and not just moved.
  Datum operand(const isa::Operand& source) const {
    Datum value = current_.read(source);
    if (has_unset_ && value.is_unset()) refuse_unset(origin_of<Unset>(value)->variable);
    return value;
  }
  void compute(const isa::Instruction& instruction);
  Datum secret_result(const isa::Instruction& instruction);
  Datum look_up(const isa::Instruction& instruction);
  void use_element(const isa::Instruction& instruction, Event& event);
  void use_bit_array(const isa::Instruction& instruction);
  bool use_pointer(const isa::Instruction& instruction, Event& event);
  bool access(const isa::Instruction& instruction, Event& event);
  void allocate(const isa::Instruction& instruction);
  Datum call_libm(const isa::Instruction& instruction);

  // align.cpp
  void align(std::span<Counter> counters);
  bool is_worth_aligning(const Counter& counter) const;
  bool would_hide_public(const Counter& counter, const Path& late);
  Datum take_in(const Counter& counter, Path late);
  std::optional<Path> begin_turn(const Counter& counter, const Datum& start);

  // scanning.cpp
  void begin_scan(Scan& scan);
  bool begin_scan_at_secret(Scan& scan);
  void begin_at_next_place();
  bool keep_pace();
  void park(Path& path, uint64_t cursor, Path::Pause pause) const;
  void release_parked();
  void give_up_scan();
  void share_data(std::span<Path> paths);

  // merge.cpp
  void merge(Path& path, const Path& other);
  void merge_all_but_registers(Path& path, const Path& other, const Forks::Meeting& meeting);
  void merge_frames(Path& path, const Path& other, const Junction& junction);
  bool is_live(const Path& path, uint32_t reg) {
    return !recorder_.keeps_facts() || liveness_.is_live(reg, path.next, path.calls);
  }
  bool is_saved_live(const Path& path, size_t depth, uint32_t reg) {
    return liveness_.is_live(reg, path.calls[depth] + 1, std::span(path.calls).first(depth));
  }

  // windows.cpp: the state as a whole.
  MemoryMap memory_of(size_t record);
  void start_record();
  void start_next_record();
  void visit_state(const std::function<void(Datum&, uint8_t width)>& word,
                   const std::function<void(Pages&, uint64_t number)>& page);

  const Job& job_;
  const isa::Object& object_;
  Bounds bounds_;
  Order order_;
  std::vector<LoopCode> loops_ = LoopCode::all_in(object_, order_);
  Counters counters_{loops_};
  Scans scans_{loops_};
  Liveness liveness_;
  Recorder recorder_;
  size_t record_ = 0;  ///< Of those that are folded.
  MemoryMap memory_;
  Forks forks_;
  Path current_;
  std::map<std::vector<uint32_t>, Path> pending_;
  Datum dead_;  ///< What a register holds where paths disagree on it and none will read it.
  std::vector<std::pair<TableValues, Facts>> functions_;  ///< Each once it is needed.
  const Interpreter* followed_ = nullptr;
  std::optional<Datum> moved_cursor_;  ///< Of the current path, until it is parked.
  uint64_t steps_ = 0;
  uint32_t hurried_steps_ = 0;     ///< The current path takes these whatever its place.
  uint32_t telling_register_ = 0;  ///< The last that told two paths apart, which is often a counter.
  bool can_fault_ = false;         ///< In this program, rather than in one that made its inputs.
  bool has_unset_ = false;         ///< An `.inout` may not have been given.
};

}  // namespace lutra::vm
