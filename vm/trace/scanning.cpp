// Scans are traced place by place, and not turn by turn. A path that moves the cursor is *parked* until no
// other is further back, so paths meet only where they agree on the cursor, which stays public.

#include <algorithm>
#include <utility>

#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// A path may finish one turn and take a whole other at a place, and come back to it once.
constexpr uint32_t kMostTurnsAPlace = 3;

/// In a parked path's place, these follow the rank at which the loop's turns wait.
enum ParkedPlace : uint8_t {
  kAfterLatePaths,
  kHighHalfOfCursor,
  kLowHalfOfCursor,
  kInstruction,
  kParkedRanks
};

bool have_prefix(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b, size_t length) {
  return a.size() == b.size() && std::ranges::equal(std::span(a).first(length), std::span(b).first(length));
}

uint64_t first_start_of(const Path& path, const Counter& counter) {
  return Starts(counter, path.assumptions.facts_of(path.read(counter.reg), counter.reg.width)).first;
}

}  // namespace

/// Starts a scan at its head, if the cursor is public.
void Tracer::begin_scan(Scan& scan) {
  const Datum start = current_.read(scan.cursors[0]);
  if (!start.is_secret() && bounds_.allows_scans())
    current_.scanning = {&scan, static_cast<uint32_t>(current_.calls.size()), start.bits()};
}

/// Parks the current path before the first place where it may start, if that is worth it.
bool Tracer::begin_scan_at_secret(Scan& scan) {
  if (scan.start.step == 0 || !bounds_.allows_scans() || !is_worth_aligning(scan.start)) return false;
  const uint64_t first = first_start_of(current_, scan.start);
  current_.scanning = {&scan, static_cast<uint32_t>(current_.calls.size()), first};
  park(current_, first, Path::Pause::Unstarted);
  return true;
}

/// The cases of an unstarted path that start where it is parked join the scan.
void Tracer::begin_at_next_place() {
  const Counter& counter = current_.scanning.scan->start;
  resume(current_);
  std::optional<Path> later = begin_turn(counter, current_.read(counter.reg));
  const Datum cursor = current_.read(counter.reg);
  if (later) {
    const uint64_t next = first_start_of(*later, counter);
    park(*later, next, Path::Pause::Unstarted);
    set_aside(*std::move(later));
    if (next == cursor.bits()) return give_up_scan();
  }
  cursor.is_secret() ? give_up_scan() : park(current_, cursor.bits(), Path::Pause::Parked);
}

/// Follows the step of a path that is scanning. Says whether the same path must take the next one too.
bool Tracer::keep_pace() {
  Path::Scanning& state = current_.scanning;
  const Scan& scan = *state.scan;
  // It meets more paths after a jump. But if that counts against a bound, it must meet no newcomer.
  const isa::Instruction& next = object_.code[current_.next];
  if (moved_cursor_ && next.op == isa::Op::Jmp && !current_.waiting && !bounds_.of_loop(next.target))
    return true;

  const std::optional<Datum> cursor = std::exchange(moved_cursor_, std::nullopt);
  const bool has_turned = current_.waiting && current_.next == scan.head;
  if ((cursor && cursor->is_secret()) || (has_turned && ++state.turns_here > kMostTurnsAPlace)) {
    give_up_scan();
  } else if (cursor) {
    park(current_, cursor->bits(), Path::Pause::Parked);
  }
  return false;
}

void Tracer::park(Path& path, uint64_t cursor, Path::Pause pause) const {
  Path::Scanning& state = path.scanning;
  const Scan& scan = *state.scan;
  const uint64_t moved = scan.is_rising ? cursor - state.start : state.start - cursor;
  // A step back comes before the start, and not after the longest way.
  const uint64_t distance =
      (moved + (uint64_t{1} << (scan.cursors[0].width - 4))) & isa::all_ones(scan.cursors[0].width);
  if (distance > state.farthest) state.farthest = distance, state.turns_here = 0;
  path.pause = pause;
  path.place.back() = order_.waiting_rank(scan.head);
  path.place.insert(path.place.end(),
                    {UINT32_MAX, static_cast<uint32_t>(distance >> 32), static_cast<uint32_t>(distance),
                     pause == Path::Pause::Unstarted ? 0 : path.next + 1});
}

/// The current path is the first of the parked ones. All that are at its place in the array go on.
void Tracer::release_parked() {
  const std::vector<uint32_t> first = current_.place;
  const size_t ranks = first.size() - kParkedRanks;
  std::vector<Path> parked;
  parked.push_back(std::move(current_));
  while (!pending_.empty() && have_prefix(pending_.begin()->first, first, ranks + kHighHalfOfCursor))
    parked.push_back(std::move(pending_.extract(pending_.begin()).mapped()));
  share_data(parked);
  for (Path& path : parked) {
    if (have_prefix(path.place, first, ranks + kInstruction)) resume(path);
  }
  current_ = std::move(parked.front());
  for (Path& path : std::span(parked).subspan(1)) set_aside(std::move(path));
}

/// The loop is then traced as any other: where it may not move on, it needs a bound.
void Tracer::give_up_scan() {
  const Path::Scanning state = std::exchange(current_.scanning, {});
  state.scan->start.is_given_up = true;
  std::vector<Path> parked;
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    Path& path = entry->second;
    const bool is_in_scan = path.scanning.scan == state.scan && path.scanning.depth == state.depth;
    if (is_in_scan) path.scanning = {};
    if (is_in_scan && path.pause >= Path::Pause::Parked) {
      parked.push_back(std::move(pending_.extract(entry++).mapped()));
    } else {
      ++entry;
    }
  }
  for (Path& path : parked) resume(path), set_aside(std::move(path));
}

/// Gives the paths one memory, and one value for each secret register, by merging and splitting them again. A
/// total then has a single history, with a conditional term for each place, and not one for each path.
void Tracer::share_data(std::span<Path> paths) {
  if (paths.size() == 1) return;
  const Scan& scan = *paths[0].scanning.scan;
  std::map<uint32_t, std::optional<Datum>> shared;
  for (const Path& other : paths.subspan(1)) {
    for (const uint32_t reg : paths[0].registers.differences(other.registers)) {
      const auto holds_secret = [&](const Path& path) {
        return path.registers[reg].is_secret() && is_live(path, reg);
      };
      if (std::ranges::count(scan.cursors, reg, &isa::Operand::register_index) == 0 &&
          std::ranges::any_of(paths, holds_secret))
        shared[reg] = is_live(paths[0], reg) ? std::optional(paths[0].registers[reg]) : std::nullopt;
    }
  }

  Path all = paths[0];
  const Calculator calculator(recorder_);
  std::vector<Forks::Meeting> meetings;
  for (const Path& other : paths.subspan(1)) {
    Forks::Meeting& meeting = meetings.emplace_back(forks_.join(all.tip, other.tip, calculator));
    meeting.may_go_on = meeting.goes_on = false;
    const Junction junction{calculator, meeting.condition, meeting.first_if_set, all.assumptions,
                            other.assumptions};
    for (auto& [reg, value] : shared) {
      const Datum& theirs = other.registers[reg];
      if (is_live(other, reg))
        value = value ? junction.choose(object_.register_at(reg).width, *value, theirs) : theirs;
    }
    merge_all_but_registers(all, other, meeting);
  }

  for (size_t last = paths.size() - 1; last > 0; --last) {
    const Forks::Meeting& meeting = meetings[last - 1];
    const auto tips = forks_.split(all.tip, meeting.condition);
    all.tip = tips[meeting.first_if_set], paths[last].tip = tips[!meeting.first_if_set];
  }
  paths[0].tip = all.tip;
  for (Path& path : paths) {
    const Assumptions own = path.assumptions;
    path.assumptions.rest_on(all.assumptions);
    const Datum cursor = path.read(scan.cursors[0]);
    if (path.pause == Path::Pause::Unstarted)
      path.assumptions.narrow(cursor, own.facts_of(cursor, scan.cursors[0].width));
    for (const auto& [reg, value] : shared) {
      // It keeps the range that it knew, which may end the loop. A constant would break a total's history.
      const Facts facts = own.facts_of(path.registers[reg], object_.register_at(reg).width);
      if (is_live(path, reg) && !is_exact(facts)) path.assumptions.narrow(*value, facts);
      path.registers.own(reg) = *value;
    }
    path.frames = all.frames, path.fault = all.fault, path.memory = all.memory;
    path.last_exit.reset();
  }
}

}  // namespace lutra::vm
