#include "vm/trace/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "lutra/error.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// A loop that turns this often with no public decision in it has no public way out.
constexpr uint64_t kMostUndecidedTurns = 1024;

/// The outermost loop that has turned in some stretch of the run, and its last secret branch.
struct Turns {
  std::optional<uint32_t> head;
  uint32_t latch = 0;  ///< The branch back to `head`.
  size_t depth = 0;
  std::optional<uint32_t> secret_branch;
  uint64_t turns = 0;

  void note(const Tracer::Event& event, const Path& path) {
    if (event.split) secret_branch = event.instruction;
    if (!event.returned) return;
    ++turns;
    if (!head || std::pair(path.calls.size(), path.next) < std::pair(depth, *head)) {
      head = path.next, latch = path.from, depth = path.calls.size();
    }
  }
};

/// Finds a public state that comes round again, by Brent's method: it keeps the state at turn 1, 2, 4, ...
class Repeats {
 public:
  bool found(const Tracer& tracer) {
    if (!paths_.empty() && tracer.current().looks_like(paths_.front()) &&
        std::equal(tracer.pending().begin(), tracer.pending().end(), paths_.begin() + 1, paths_.end(),
                   [](const auto& entry, const Path& path) { return entry.second.looks_like(path); })) {
      return true;
    }
    if (since.turns < period_) return false;
    period_ *= 2;
    since = {};
    paths_ = {tracer.current()};
    for (const auto& [place, path] : tracer.pending()) paths_.push_back(path);
    return false;
  }

  Turns since;

 private:
  std::vector<Path> paths_;
  uint64_t period_ = 1;
};

class Checker {
 public:
  Checker(const isa::Object& object, const Memory& publics, uint64_t max_steps)
      : object_(object), tracer_(object, publics), max_steps_(max_steps) {}

  uint64_t run() {
    Turns undecided;
    std::map<std::vector<uint32_t>, uint64_t> undecided_turns;  // By the place of the loop's head.
    while (!tracer_.finished()) {
      if (tracer_.steps() == max_steps_) refuse_long_run();
      const Tracer::Event event = tracer_.step();
      repeats_.since.note(event, tracer_.current());
      undecided.note(event, tracer_.current());
      if (event.decided) undecided = {}, undecided_turns.clear();
      if (!event.returned) continue;
      if (undecided.turns > kMostUndecidedTurns &&
          ++undecided_turns[tracer_.current().place] > kMostUndecidedTurns) {
        refuse_endless(undecided);
      }
      if (repeats_.found(tracer_)) refuse_endless(repeats_.since);
    }
    return tracer_.steps();
  }

 private:
  std::string say(uint32_t instruction, std::string_view severity, std::string_view message) const {
    return isa::annotate(object_, object_.code[instruction].location, severity, message);
  }

  std::string step_limit() const {
    return fmt::format("the limit of {} executed instructions (--max-steps raises it)", max_steps_);
  }

  [[noreturn]] void refuse_endless(const Turns& loop) const {
    const std::string back = "\n" + say(loop.latch, "note", "control goes back from here");
    if (!loop.secret_branch || tracer_.pending().empty()) {
      throw ProgramError(say(*loop.head, "error", "this loop never ends, so it would pass " + step_limit()) +
                         back);
    }
    const std::string why = *loop.secret_branch == loop.latch
                                ? ""
                                : "\n" + say(*loop.secret_branch, "note", "this branch is on a secret");
    throw ProgramError(
        say(*loop.head, "error",
            "only secret data can end this loop; put `.bound K` before it to allow K more turns") +
        why + back);
  }

  [[noreturn]] void refuse_long_run() const {
    std::string message = say(tracer_.current().next, "error", "the run passes " + step_limit());
    if (const Turns& loop = repeats_.since;
        loop.head && loop.secret_branch && !object_.code[*loop.head].bound) {
      message += "\n" + say(*loop.head, "note", "if only secret data can end this loop, it needs a `.bound`");
    }
    throw ProgramError(message);
  }

  const isa::Object& object_;
  Tracer tracer_;
  uint64_t max_steps_;
  Repeats repeats_;
};

}  // namespace

uint64_t check(const isa::Object& object, const Memory& publics, uint64_t max_steps) {
  return Checker(object, publics, max_steps).run();
}

}  // namespace lutra::vm
