#include "vm/trace/tracer.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "vm/refusal.h"
#include "vm/trace/check.h"
#include "vm/trace/run_out.h"

namespace lutra::vm {

using isa::Op;

Tracer::Tracer(const Job& job, bool recording) : Tracer(job, recording, false, bounds_of(job)) {}

Tracer::Tracer(const Job& job, bool recording, bool only_secrecy, Bounds bounds)
    : job_(job),
      object_(*job.object),
      bounds_(std::move(bounds)),
      order_(object_),
      liveness_(object_),
      recorder_({recording, job.facts,
                 std::ranges::any_of(object_.code,
                                     [](const isa::Instruction& instruction) {
                                       return isa::family_of(instruction.op) == isa::Family::Pointer;
                                     }),
                 only_secrecy}),
      memory_(memory_of(0)),
      dead_(recorder_.make(64, {no_facts(64)})),
      functions_(object_.functions.size()),
      has_unset_(std::ranges::count(object_.variables, isa::Storage::InOut, &isa::Variable::storage) > 0) {
  start_record();
  while (finished() && record_ < job_.later.size()) start_next_record();
}

Tracer::Event Tracer::step(bool taken) {
  using enum isa::Family;
  Event event{current_.next};
  const isa::Instruction& instruction = object_.code[current_.next];
  if (recorder_.records()) {
    recorder_.graph().set_origin(isa::main_line_of(object_, current_.next, current_.calls),
                                 job_.backend == Backend::Auto ? instruction.backend : job_.backend);
  }
  ++steps_;
  if (Scan* scan = scans_.at(current_.next); scan && !current_.scanning.scan && recorder_.keeps_facts())
    begin_scan(*scan);
  const bool is_scanning = current_.scanning.scan != nullptr;
  recorder_.follow_bytes(is_scanning);
  bool goes_on = true;
  switch (isa::family_of(instruction.op)) {
    case Branch:
      branch(instruction, taken, event);
      goes_on = false;
      break;
    case Control:
      control(instruction, event);
      goes_on = false;
      break;
    case Pointer:
      goes_on = use_pointer(instruction, event);
      break;
    case Element:
      use_element(instruction, event);
      break;
    case Table:
      current_.write(instruction.destination, look_up(instruction));
      break;
    case Move:
    case Logic:
    case Shift:
    case Sum:
    case isa::Family::Count:
    case Product:
    case Quotient:
    case Extreme:
    case Comparison:
    case Selection:
    case Curve:
      compute(instruction);
  }
  if (goes_on) go_to(current_, current_.next + 1);
  if (is_scanning || !pending_.empty() || current_.waiting || !counters_.at(current_.next).empty() ||
      scans_.at(current_.next))
    schedule(event);
  if (record_ < job_.later.size() && finished()) start_next_record();
  return event;
}

/// Settles which path takes the next step.
void Tracer::schedule(Event& event) {
  const isa::Instruction& instruction = object_.code[event.instruction];
  if (!current_.is_in_own_scan()) {
    moved_cursor_.reset();
  } else if (std::ranges::binary_search(current_.scanning.scan->steps, event.instruction)) {
    moved_cursor_ = current_.read(instruction.destination);
  }
  if (hurried_steps_ > 0) {
    --hurried_steps_;
  } else if (instruction.op == Op::Mov && !instruction.sources[0].is_register() && !pending_.empty() &&
             recorder_.keeps_facts() && current_.next == event.instruction + 1) {
    hurried_steps_ = steps_to_run_out(object_, order_, current_, instruction.destination);
  }
  if (hurried_steps_ > 0 && current_.waiting) {
    come_back(event);
    event.returned = false;  // It takes no further turn.
  }
  if (hurried_steps_ > 0 && current_.place.front() != kEnd) return;
  hurried_steps_ = 0;
  if (current_.is_in_own_scan() && keep_pace()) return;
  if (choose_path(event) || !recorder_.keeps_facts()) return;
  Scan* const scan = event.returned || current_.scanning.scan ? nullptr : scans_.at(current_.next);
  if (scan != nullptr && begin_scan_at_secret(*scan)) choose_path(event);
  align(counters_.at(current_.next));
}

void Tracer::control(const isa::Instruction& instruction, Event& event) {
  const auto& sources = instruction.sources;
  switch (instruction.op) {
    case Op::Jmp:
      return jump(current_, instruction.target);
    case Op::Call:
      return call(instruction);
    case Op::Ret:
      return go_back();
    case Op::Halt:
      return halt(current_);
    case Op::Nop:
    case Op::Print:
      break;
    case Op::Assert: {
      const Datum condition = operand(sources[0]);
      event.counted = !condition.is_secret() && condition.bits() != 0;
      if (!require(condition, sources[0].width)) return;
      break;
    }
    case Op::Save:
      for (auto reg = static_cast<uint32_t>(sources[0].value);
           reg <= sources[1].value && !current_.calls.empty(); ++reg)
        current_.own_frame(current_.calls.size() - 1).saved.try_emplace(reg, current_.registers[reg]);
      break;
    case Op::Libm:
      current_.write(instruction.destination, call_libm(instruction));
      break;
    case Op::Refuse:
      refuse(isa::message_of(object_, instruction));
    default:
      throw std::logic_error("the instruction is not one of control");
  }
  go_to(current_, current_.next + 1);
}

void Tracer::branch(const isa::Instruction& instruction, bool taken, Event& event) {
  const Op comparison = isa::comparison_of(instruction.op);
  const uint8_t width = instruction.sources[0].width;
  const Datum a = operand(instruction.sources[0]);
  const Datum b = operand(instruction.sources[1]);
  event.on_secret = a.is_secret() || b.is_secret();
  event.decided = !event.on_secret;
  Datum condition = calculator().compare(comparison, width, a, b);
  Assumptions if_taken;
  if (condition.is_secret() && recorder_.keeps_facts()) {
    const auto by_byte = condition.secret().by_byte;
    const auto assume = [&](Assumptions& assumptions, bool holds) {
      return assumptions.assume(holds ? comparison : isa::negation_of(comparison), width, a, b) &&
             (!by_byte || assumptions.assume(*by_byte, holds));
    };
    if_taken = current_.assumptions;
    if (!assume(if_taken, true)) condition = 0;
    if (!assume(current_.assumptions, false) && condition.is_secret())
      condition = 1, current_.assumptions = if_taken;
  }
  if (!condition.is_secret())
    return condition.bits() != 0 ? jump(current_, instruction.target) : go_to(current_, current_.next + 1);
  const auto tips = forks_.split(current_.tip, std::move(condition));
  Path jumping = current_;
  jumping.assumptions = std::move(if_taken);
  jumping.tip = tips[1];
  jumping.followed &= taken;
  current_.tip = tips[0];
  current_.followed &= !taken;
  jump(jumping, instruction.target);
  set_aside(std::move(jumping));
  go_to(current_, current_.next + 1);
}

std::optional<Unbounded> Tracer::blame_recursion(const std::string& limit) const {
  std::map<uint32_t, size_t> entries;
  for (const uint32_t call : current_.calls) ++entries[object_.code[call].target];
  const auto deepest = std::ranges::max_element(entries, {}, [](const auto& entry) { return entry.second; });
  // Every level of a recursion that hangs on a secret leaves a path behind.
  const auto is_deep = [&](const auto& entry) {
    return entry.second.calls.size() > current_.calls.size() / 2;
  };
  if (entries.empty() || deepest->second < 2 ||
      !(std::ranges::any_of(pending_, is_deep) || pending_.contains({kEnd})))
    return std::nullopt;
  const auto call = std::ranges::find(current_.calls.rbegin(), current_.calls.rend(), deepest->first,
                                      [&](uint32_t at) { return object_.code[at].target; });
  const char* const cure = object_.debug
                               ? "give it a public way out, such as a depth counter, or pass --bound N"
                               : "give it a public way out, such as a depth counter";
  return Unbounded(refusal_at(object_, *call, current_.calls,
                              fmt::format("only secret data can end this recursion: {}; {}", limit, cure)),
                   deepest->first, true);
}

void Tracer::call(const isa::Instruction& instruction) {
  if (bounds_.forbids_call(instruction.target, current_.calls)) {
    require(0, 8);
    return;
  }
  if (current_.calls.size() == isa::kMaxCallDepth) {
    if (std::optional<Unbounded> refusal = blame_recursion(too_many_calls())) throw std::move(*refusal);
    refuse(too_many_calls());
  }
  current_.calls.push_back(current_.next);
  current_.frames.emplace_back();
  current_.place.push_back(0);
  go_to(current_, instruction.target);
}

void Tracer::go_back() {
  Path& path = current_;
  if (path.calls.empty()) return halt(path);
  if (const std::shared_ptr<Frame>& frame = path.frames.back()) {
    for (const auto& [reg, value] : frame->saved) path.registers.own(reg) = value;
    for (const uint32_t object : frame->objects) memory_.release(path.memory, object);
  }
  const uint32_t caller = path.calls.back();
  path.calls.pop_back();
  path.frames.pop_back();
  path.place.pop_back();
  go_to(path, caller + 1);
}

/// Arrives in any way but by a backward branch.
void Tracer::go_to(Path& path, uint32_t target) const {
  if (target == object_.code.size()) return halt(path);
  path.next = target;
  path.place.back() = order_.rank(target);
  if (path.scanning.scan) path.end_scan_if_left();
  if (!path.counts.empty())
    std::erase_if(path.counts, [&](const Count& count) { return count.head == target; });
}

void Tracer::jump(Path& path, uint32_t target) const {
  if (target > path.next) return go_to(path, target);
  path.from = std::exchange(path.next, target);
  path.waiting = true;
  path.place.back() = order_.waiting_rank(target);
  if (path.scanning.scan) path.end_scan_if_left();
}

void Tracer::halt(Path& path) const {
  path.place = {kEnd};
  path.next = object_.code.size();
  path.calls.clear();
  path.frames.clear();
  path.counts.clear();
  path.scanning = {};
  path.memory.living = {};
}

void Tracer::fault(const Datum& bad, uint32_t instruction) {
  if (bad == 0) return;
  can_fault_ = true;
  const uint32_t line = isa::main_line_of(object_, instruction, current_.calls);
  current_.fault.raise(bad, {line & 0xffff, line >> 16}, recorder_);
}

/// Faults where `condition` is 0, and goes on as if it were not: after a fault nothing else counts. Halts the
/// path, and gives false, if it always is.
bool Tracer::require(const Datum& condition, uint8_t width) {
  Datum bad = calculator().compare(Op::Eq, width, condition, 0);
  if (bad.is_secret() && recorder_.keeps_facts() && !current_.assumptions.assume(Op::Ne, width, condition, 0))
    bad = 1;
  fault(bad, current_.next);
  if (bad == 1) halt(current_);
  return !(bad == 1);
}

/// Lets a path that has waited out its turn go back to the loop's head.
void Tracer::come_back(Event& event) {
  Path& path = current_;
  path.waiting = false;
  path.place.back() = order_.rank(path.next);
  event.returned = true;
  const std::optional<uint32_t> bound = bounds_.of_loop(path.next);
  if (!bound) return;
  event.counted = true;
  auto count = std::ranges::lower_bound(path.counts, path.next, {}, &Count::head);
  if (count == path.counts.end() || count->head != path.next) count = path.counts.insert(count, {path.next});
  if (++count->least > *bound) {
    event.returned = require(0, 8);
    return;
  }
  if (!count->extra.is_secret()) return;
  if (*bound > UINT16_MAX) refuse("the limit for .bound is 65535 where secret data decides the count so far");
  fault(calculator().compare(Op::Gt, 16, count->extra, *bound - count->least), path.next);
}

void Tracer::set_aside(Path path) {
  const auto there = pending_.lower_bound(path.place);
  if (there != pending_.end() && there->first == path.place) return merge(there->second, path);
  std::vector<uint32_t> place = path.place;
  pending_.emplace_hint(there, std::move(place), std::move(path));
}

void Tracer::resume(Path& path) const {
  path.pause = Path::Pause::None;
  path.place.resize(path.calls.size() + 1);
  path.place.back() = order_.rank(path.next);
}

/// Says whether it is a late one. No turn came to take it in, so it takes this one as it is.
bool Tracer::choose_path(Event& event) {
  for (;;) {
    if (!pending_.empty() && pending_.begin()->first <= current_.place) {
      auto earliest = pending_.extract(pending_.begin());
      if (earliest.key() == current_.place) {
        merge(earliest.mapped(), current_);
      } else {
        set_aside(std::move(current_));
      }
      current_ = std::move(earliest.mapped());
      current_.last_exit.reset();
    }
    if (current_.pause == Path::Pause::Late) return resume(current_), true;
    if (current_.pause != Path::Pause::None) {
      current_.pause == Path::Pause::Parked ? release_parked() : begin_at_next_place();
      continue;
    }
    if (!current_.waiting) return false;
    come_back(event);
  }
}

void Tracer::refuse(std::string_view message) const {
  throw ProgramError(refusal_at(object_, current_.next, current_.calls, message));
}

void Tracer::refuse_unset(uint32_t variable) const {
  refuse(fmt::format("{0} is read here before it is written; give a value for {0}",
                     object_.variables[variable].name));
}

}  // namespace lutra::vm
