#include "vm/trace/loop_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "vm/refusal.h"
#include "vm/trace/loop_code.h"

namespace lutra::vm {

LoopWatch::LoopWatch(const Job& job, Tracer& tracer)
    : job_(job), code_(job.object->code), tracer_(tracer), decided_at_(code_.size()), walks_(code_.size()) {}

void LoopWatch::note(const Tracer::Event& event) {
  const uint64_t now = tracer_.steps();
  if (event.on_secret) on_secret_ = now, secret_branch_ = event.instruction;
  if (event.decided) decided_at_[event.instruction] = now;
  if (event.decided || event.counted || event.walked) decided_ = now;
  if (event.counted) ran_down_ = now;
  if (event.walked) {
    Walk& walk = walks_[event.instruction];
    if (*event.walked < walk.lowest || *event.walked > walk.highest) ran_down_ = now;
    walk = {std::min(walk.lowest, *event.walked), std::max(walk.highest, *event.walked)};
  }
  if (event.returned) note_turn();
}

void LoopWatch::note_turn() {
  const Path& path = tracer_.current();
  while (!loops_.empty() && loops_.back().place > path.place) loops_.pop_back();
  if (loops_.empty() || loops_.back().place != path.place)
    loops_.push_back({path.place, path.calls, path.next});
  Loop& loop = loops_.back();
  loop.latch = path.from;
  if (!outermost_ || loop.place < outermost_->place) outermost_ = loop;
  if (has_come_round()) refuse(*outermost_, kept_at_);

  // The first turns do not count, since anything is new in them.
  if (loop.turns++ % (kMostTurns / 2) != 0) return;
  if (loop.turns > kMostTurns && ran_down_ <= loop.since) {
    const bool needs_exit = job_.facts && on_secret_ > loop.since;
    if (needs_exit ? !has_public_exit(loop) : decided_ <= loop.since) refuse(loop, loop.since);
  }
  loop.since = tracer_.steps();
}

/// Whether a branch that public values have decided lately can leave the loop.
bool LoopWatch::has_public_exit(const Loop& loop) const {
  const LoopCode code(code_, loop.head, tracer_.order().last_of(loop.head));
  return std::ranges::any_of(code.turn(),
                             [&](uint32_t at) { return decided_at_[at] > loop.since && code.is_exit(at); });
}

/// Whether the state is as it was at an earlier turn, in all that decides what comes next.
bool LoopWatch::has_come_round() {
  const auto is_alike = [&](const auto& entry, const Path& path) {
    return tracer_.look_alike(entry.second, path, false);
  };
  if (!kept_.empty() && tracer_.look_alike(tracer_.current(), kept_.front(), true) &&
      std::equal(tracer_.pending().begin(), tracer_.pending().end(), kept_.begin() + 1, kept_.end(),
                 is_alike)) {
    return true;
  }
  if (++turns_since_kept_ < period_) return false;
  period_ *= 2;
  turns_since_kept_ = 0;
  kept_at_ = tracer_.steps();
  outermost_.reset();
  kept_ = {tracer_.current()};
  for (const auto& [place, path] : tracer_.pending()) kept_.push_back(path);
  return false;
}

/// A note on a line of its own; nothing for library code, which has no text to show.
std::string LoopWatch::note_at(uint32_t instruction, std::string_view message) const {
  const isa::Location& location = code_[instruction].location;
  if (job_.object->files[location.file].text.empty()) return "";
  return "\n" + isa::annotate(*job_.object, location, "note", message);
}

void LoopWatch::refuse(const Loop& loop, uint64_t since) const {
  const std::string back = note_at(loop.latch, "control goes back from here");
  const auto refusal = [&](const std::string& message) {
    return refusal_at(*job_.object, loop.head, loop.calls, message);
  };
  if (on_secret_ <= since || tracer_.pending().empty())
    throw ProgramError(refusal("this loop never ends, so it would pass " + step_limit(job_.max_steps)) +
                       back);
  const char* const cure =
      code_[loop.head].bound
          ? "its `.bound` cannot end it, because it overlaps another loop and each turn may go round either; "
            "make them one loop, or put one wholly inside the other"
      : job_.object->debug ? "put `LUTRA_BOUND(n)` before it to let its body run n times, or pass --bound n"
                           : "put `.bound K` before it to allow K more turns";
  const std::string why =
      secret_branch_ == loop.latch ? "" : note_at(secret_branch_, "this branch is on a secret");
  throw Unbounded(refusal(fmt::format("only secret data can end this loop; {}", cure)) + why + back,
                  loop.head, false);
}

void LoopWatch::refuse_long_run() const {
  const std::string limit = "the run passes " + step_limit(job_.max_steps);
  if (std::optional<Unbounded> refusal = tracer_.blame_recursion(limit)) throw std::move(*refusal);
  const std::string message =
      refusal_at(*job_.object, tracer_.current().next, tracer_.current().calls, limit);
  if (!outermost_ || on_secret_ <= kept_at_ || code_[outermost_->head].bound) throw ProgramError(message);
  const std::string hint = fmt::format("if only secret data can end this loop, it needs a `{}`",
                                       job_.object->debug ? "LUTRA_BOUND" : ".bound");
  throw ProgramError(message + note_at(outermost_->head, hint));
}

}  // namespace lutra::vm
