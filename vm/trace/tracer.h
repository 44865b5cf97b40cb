#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "vm/job.h"
#include "vm/trace/order.h"
#include "vm/trace/path.h"

namespace lutra::vm {

/// Runs a program with public values as they are and secret ones as nodes of a graph, down both sides of
/// every secret branch. What is secret, and the order of steps, do not depend on whether it records.
class Tracer {
 public:
  /// Records nothing: for checks, and for finding a snapshot's place.
  Tracer(const isa::Object& object, const Memory& publics);
  explicit Tracer(const Job& job, bool recording = true);

  /// What a step did, for those who watch for loops that never end.
  struct Event {
    uint32_t instruction = 0;
    bool split = false;     ///< It branched on a secret.
    bool decided = false;   ///< Something public chose between going on and not.
    bool returned = false;  ///< The path that comes next has just come back to a loop's head.
  };

  bool finished() const { return current_.place.front() == kEnd && pending_.empty(); }
  /// Runs one instruction of the earliest path. At a secret branch, the debugger follows the side `taken`.
  Event step(bool taken = false);
  uint64_t steps() const { return steps_; }
  const Path& current() const { return current_; }
  /// The other live paths, by place.
  const std::map<std::vector<uint32_t>, Path>& pending() const { return pending_; }
  Value peek(uint32_t variable, uint32_t element) {
    return variables_.load(current_.pages, {variable, element}, graph_);
  }

  const Graph& graph() const { return graph_; }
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

  Tracer(const isa::Object& object, const Memory& publics, const std::vector<Layout>& sources, bool recording,
         Backend backend);
  void execute(const isa::Instruction& instruction, Event& event);
  void branch(const isa::Instruction& instruction, bool taken, Event& event);
  void call(const isa::Instruction& instruction);
  void go_to(Path& path, uint32_t target) const;
  void jump(Path& path, uint32_t target) const;
  static void halt(Path& path);
  void fault(Value bad, const isa::Instruction& instruction);
  void come_back(Event& event);
  void set_aside(Path path);
  void choose_path(Event& event);
  void visit_state(const std::function<void(Value&, uint8_t width)>& word,
                   const std::function<void(Pages&)>& pages);

  const isa::Object& object_;
  Backend backend_;
  Order order_;
  Variables variables_;
  Graph graph_;
  Forks forks_;
  Path current_;
  std::map<std::vector<uint32_t>, Path> pending_;
  std::vector<TableValues> functions_;
  uint64_t steps_ = 0;
  bool can_fault_ = false;  ///< In this program, rather than in one that made its inputs.
};

}  // namespace lutra::vm
