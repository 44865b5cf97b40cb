// What the tracer holds where two paths meet. It costs what the two have changed since they parted.
#include <algorithm>
#include <iterator>
#include <map>

#include "lutra/error.h"
#include "vm/refusal.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

void merge_faults(FirstFault& mine, const FirstFault& theirs, const Junction& junction) {
  if (mine.happened == 0) mine.line = theirs.line;
  mine.happened = junction.choose(8, mine.happened, theirs.happened);
  for (size_t half = 0; half < mine.line.size() && !(theirs.happened == 0); ++half)
    mine.line[half] = junction.choose(16, mine.line[half], theirs.line[half]);
}

void merge_counts(std::vector<Count>& mine, const std::vector<Count>& theirs, const Junction& junction) {
  std::map<uint32_t, std::array<Count, 2>> pairs;
  for (const Count& count : mine) pairs[count.head][0] = count;
  for (const Count& count : theirs) pairs[count.head][1] = count;
  mine.clear();
  for (const auto& [head, pair] : pairs) {
    const uint32_t least = std::min(pair[0].least, pair[1].least);
    const auto extra = [&](const Count& count) {
      const uint16_t more = count.least - least;
      return more == 0 ? count.extra : junction.calculator.apply(isa::Op::Add, 16, count.extra, more);
    };
    const Datum first = extra(pair[0]);
    mine.push_back({head, least, junction.choose(16, first, extra(pair[1]))});
  }
}

void merge_memory(MemoryMap& map, PathMemory& mine, const PathMemory& theirs, const Pages* last_exit,
                  const Junction& junction) {
  for (const uint64_t number : theirs.pages.differences(last_exit != nullptr ? *last_exit : mine.pages)) {
    if (mine.pages[number] == theirs.pages[number]) continue;
    Page& their_page = map.page(theirs.pages, number);
    map.own(mine.pages, number)
        .merge(their_page, last_exit != nullptr ? &map.page(*last_exit, number) : nullptr, junction);
  }
}

}  // namespace

void Tracer::merge_frames(Path& path, const Path& other, const Junction& junction) {
  for (size_t depth = 0; depth < path.frames.size(); ++depth) {
    if (path.frames[depth] == other.frames[depth]) continue;
    const Frame theirs = other.frames[depth] ? *other.frames[depth] : Frame();
    Frame& mine = path.own_frame(depth);
    const auto reg = [](const auto& entry) { return entry.first; };
    if (!std::ranges::equal(mine.saved, theirs.saved, {}, reg, reg)) {
      throw ProgramError(
          refusal_at(object_, path.calls[depth], {},
                     "in this call, the two sides of a secret branch save different registers"));
    }
    for (auto& [number, value] : mine.saved) {
      const Datum& their_value = theirs.saved.at(number);
      if (value == their_value) continue;
      value = is_saved_live(path, depth, number)
                  ? junction.choose(object_.register_at(number).width, value, their_value)
                  : dead_;
    }
    std::vector<uint32_t> objects;
    std::ranges::set_union(mine.objects, theirs.objects, std::back_inserter(objects));
    mine.objects = std::move(objects);
  }
}

void Tracer::merge(Path& path, const Path& other) {
  const Calculator calculator(recorder_);
  const Forks::Meeting meeting = forks_.join(path.tip, other.tip, calculator);
  const Junction narrowed{calculator, meeting.condition, meeting.first_if_set, path.assumptions,
                          other.assumptions};
  const Assumptions& none = Calculator::kNoAssumptions;
  path.followed = path.followed || other.followed;
  if (other.waiting) path.waiting = true, path.from = other.from;
  if (other.scanning.scan == nullptr) path.scanning = {};
  for (const uint32_t reg : path.registers.differences(other.registers)) {
    Datum& value = path.registers.own(reg);
    value = is_live(path, reg) ? narrowed.choose(object_.register_at(reg).width, value, other.registers[reg])
                               : dead_;
  }
  merge_counts(path.counts, other.counts, {calculator, meeting.condition, meeting.first_if_set, none, none});
  merge_all_but_registers(path, other, meeting);
}

void Tracer::merge_all_but_registers(Path& path, const Path& other, const Forks::Meeting& meeting) {
  const auto junction = [&](const Assumptions& mine, const Assumptions& theirs) {
    return Junction{Calculator(recorder_), meeting.condition, meeting.first_if_set, mine, theirs};
  };
  const Assumptions& none = Calculator::kNoAssumptions;
  const Junction narrowed = junction(path.assumptions, other.assumptions);
  path.tip = meeting.tip;
  merge_frames(path, other, narrowed);
  merge_faults(path.fault, other.fault, junction(none, none));

  // Selections that may serve later exits too must not rest on what is assumed for this one.
  const bool may_go_on = meeting.may_go_on && recorder_.keeps_facts();
  merge_memory(memory_, path.memory, other.memory,
               meeting.goes_on && path.last_exit ? &*path.last_exit : nullptr,
               may_go_on ? junction(path.assumptions, none) : narrowed);
  path.last_exit = may_go_on ? std::optional(other.memory.pages) : std::nullopt;
  for (const uint64_t object : path.memory.living.differences(other.memory.living)) {
    Datum& living = path.memory.living.own(object);
    living = narrowed.choose(8, living, other.memory.living[object]);
  }
  path.memory.allocated = std::max(path.memory.allocated, other.memory.allocated);
  path.assumptions.weaken_by(other.assumptions);
}

}  // namespace lutra::vm
