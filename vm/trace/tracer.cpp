#include "vm/trace/tracer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lutra/error.h"

namespace lutra::vm {

using isa::Op;

Tracer::Tracer(const isa::Object& object, const Memory& publics)
    : Tracer(object, publics, {}, false, Backend::Auto) {}

Tracer::Tracer(const Job& job, bool recording)
    : Tracer(*job.object, job.publics, job.sources, recording, job.backend) {}

Tracer::Tracer(const isa::Object& object, const Memory& publics, const std::vector<Layout>& sources,
               bool recording, Backend backend)
    : object_(object), backend_(backend), order_(object), variables_(object, publics), graph_(recording) {
  for (const isa::Function& function : object.functions)
    functions_.push_back(
        std::make_shared<const isa::Elements>(function.values.begin(), function.values.end()));
  current_.pages = variables_.initial(sources, graph_);
  for (uint32_t source = 0; source < sources.size(); ++source) {
    if (!sources[source].fault) continue;
    const Value page = graph_.source(source, *sources[source].fault, kFaultBytes);
    const Value faulted = graph_.apply(Op::And, 8, graph_.element(page, 0, 8), 1);
    const Value low = graph_.element(page, 2, 16);
    current_.raise(faulted, low, graph_.element(page, 4, 16), graph_);
  }
  current_.place = {0};
  go_to(current_, 0);
}

Tracer::Event Tracer::step(bool taken) {
  Event event{current_.next};
  const isa::Instruction& instruction = object_.code[current_.next];
  graph_.set_origin(instruction.location.main_line,
                    backend_ == Backend::Auto ? instruction.backend : backend_);
  ++steps_;
  if (is_conditional_branch(instruction.op)) {
    branch(instruction, taken, event);
  } else {
    execute(instruction, event);
  }
  choose_path(event);
  return event;
}

void Tracer::execute(const isa::Instruction& instruction, Event& event) {
  Path& path = current_;
  const auto& sources = instruction.sources;
  const Value x = path.read(sources[0]);
  const Value y = path.read(sources[1]);
  const auto write = [&](Value value) { path.cells[Path::cell_of(instruction.destination)] = value; };
  const Address address{instruction.target, x, sources[0].width, instruction.offset};
  switch (instruction.op) {
    case Op::Jmp:
      return jump(path, instruction.target);
    case Op::Call:
      return call(instruction);
    case Op::Ret: {
      if (path.calls.empty()) return halt(path);
      const uint32_t caller = path.calls.back();
      path.calls.pop_back();
      path.place.pop_back();
      return go_to(path, caller + 1);
    }
    case Op::Halt:
      return halt(path);
    case Op::Nop:
      break;
    case Op::Assert: {
      const Value bad = graph_.apply({Op::Eq, 8, {sources[0].width, sources[0].width}}, x, 0);
      fault(bad, instruction);
      if (bad == 1) return halt(path);
      event.decided = bad == 0;
      break;
    }
    case Op::Ld:
      // A public index that runs off its array's end gives a public 0, which can end a loop.
      event.decided =
          sources[0].kind == isa::Operand::Kind::Register && !is_secret(x) && variables_.in_range(address);
      write(variables_.load(path.pages, address, graph_));
      break;
    case Op::St:
      variables_.store(path.pages, address, y, graph_);
      break;
    case Op::Dc:
      for (Value bit = 0; bit < sources[0].width; ++bit) {
        Value shifted = graph_.apply({Op::Shr, sources[0].width, {sources[0].width, 16}}, x, bit);
        if (sources[0].width == 16) shifted = graph_.apply({Op::Lo, 8, {16}}, shifted);
        variables_.store(path.pages, {instruction.target, bit}, graph_.apply(Op::And, 8, shifted, 1), graph_);
      }
      break;
    case Op::Rc: {
      const uint8_t width = instruction.destination.width;
      Value whole = 0;
      for (Value bit = 0; bit < width; ++bit) {
        Value part =
            graph_.apply(Op::And, 8, variables_.load(path.pages, {instruction.target, bit}, graph_), 1);
        if (width == 16) part = graph_.apply({Op::Zext, 16, {8}}, part);
        whole = graph_.apply(Op::Or, width, whole, graph_.apply({Op::Shl, width, {width, 16}}, part, bit));
      }
      write(whole);
      break;
    }
    case Op::Lut:
      write(graph_.look_up(functions_[instruction.target], instruction.signature(), x, y));
      break;
    default:
      write(graph_.apply(instruction.signature(), x, y, path.read(sources[2])));
  }
  go_to(path, path.next + 1);
}

void Tracer::branch(const isa::Instruction& instruction, bool taken, Event& event) {
  const auto& sources = instruction.sources;
  const Value condition =
      graph_.apply({isa::comparison_of(instruction.op), 8, {sources[0].width, sources[1].width}},
                   current_.read(sources[0]), current_.read(sources[1]));
  if (!is_secret(condition)) {
    event.decided = true;
    return condition ? jump(current_, instruction.target) : go_to(current_, current_.next + 1);
  }
  event.split = true;
  const auto tips = forks_.split(current_.tip, condition);
  Path jumping = current_;
  jumping.tip = tips[1];
  jumping.followed &= taken;
  jump(jumping, instruction.target);
  set_aside(std::move(jumping));
  current_.tip = tips[0];
  current_.followed &= !taken;
  go_to(current_, current_.next + 1);
}

void Tracer::call(const isa::Instruction& instruction) {
  if (current_.calls.size() == isa::kMaxCallDepth) {
    // Every level of a recursion that hangs on a secret leaves a path behind.
    const bool secret =
        std::ranges::any_of(
            pending_, [](const auto& entry) { return entry.second.calls.size() > isa::kMaxCallDepth / 2; }) ||
        pending_.contains({kEnd});
    const std::string limit =
        fmt::format("calls are nested more than {} deep, which is the limit", isa::kMaxCallDepth);
    throw ProgramError(isa::annotate(object_, instruction.location, "error",
                                     secret ? "only secret data can end this recursion: " + limit +
                                                  "; give it a public way out, such as a depth counter"
                                            : limit));
  }
  current_.calls.push_back(current_.next);
  current_.place.push_back(0);
  go_to(current_, instruction.target);
}

/// Arrives in any way but by a backward branch.
void Tracer::go_to(Path& path, uint32_t target) const {
  if (target == object_.code.size()) return halt(path);
  path.next = target;
  path.place.back() = order_.rank(target);
  if (object_.code[target].bound)
    std::erase_if(path.counts, [&](const Count& count) { return count.head == target; });
}

void Tracer::jump(Path& path, uint32_t target) const {
  if (target > path.next) return go_to(path, target);
  path.from = std::exchange(path.next, target);
  path.waiting = true;
  path.place.back() = order_.waiting_rank(target);
}

void Tracer::halt(Path& path) {
  path.place = {kEnd};
  path.calls.clear();
  path.counts.clear();
}

void Tracer::fault(Value bad, const isa::Instruction& instruction) {
  can_fault_ = can_fault_ || bad != 0;
  current_.raise(bad, instruction.location.main_line & 0xffff, instruction.location.main_line >> 16, graph_);
}

/// Lets a path that has waited out its turn go back to the loop's head.
void Tracer::come_back(Event& event) {
  Path& path = current_;
  path.waiting = false;
  path.place.back() = order_.rank(path.next);
  event.returned = true;
  const isa::Instruction& head = object_.code[path.next];
  if (!head.bound) return;
  event.decided = true;
  auto count = std::ranges::lower_bound(path.counts, path.next, {}, &Count::head);
  if (count == path.counts.end() || count->head != path.next) count = path.counts.insert(count, {path.next});
  if (++count->least > *head.bound) {
    fault(1, head);
    event.returned = false;
    return halt(path);
  }
  if (!is_secret(count->extra)) return;
  if (*head.bound > UINT16_MAX) {
    throw ProgramError(
        isa::annotate(object_, head.location, "error",
                      "the limit for .bound is 65535 where secret data decides the count so far"));
  }
  fault(graph_.apply({Op::Gt, 8, {16, 16}}, count->extra, *head.bound - count->least), head);
}

void Tracer::set_aside(Path path) {
  const auto there = pending_.lower_bound(path.place);
  if (there != pending_.end() && there->first == path.place)
    return there->second.absorb(path, forks_, graph_);
  std::vector<uint32_t> place = path.place;
  pending_.emplace_hint(there, std::move(place), std::move(path));
}

void Tracer::choose_path(Event& event) {
  for (;;) {
    if (!pending_.empty() && pending_.begin()->first <= current_.place) {
      set_aside(std::move(current_));
      current_ = std::move(pending_.extract(pending_.begin()).mapped());
    }
    if (!current_.waiting) return;
    come_back(event);
  }
}

}  // namespace lutra::vm
