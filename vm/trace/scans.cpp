#include "vm/trace/scans.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>

#include "isa/instructions.h"

namespace lutra::vm {
namespace {

/// In the cursor's smallest steps. A scan runs its code at every place, and has a path for each place that a
/// step can jump to. So it loses to secret indexes where turns are long.
constexpr int64_t kLongestStep = 8, kLongestShortestTurn = 2;

/// What a loop does with some registers, and with all that it makes from them by other means than loading.
struct Uses {
  Uses(const LoopCode& loop, const Registers& registers) {
    Registers made = registers;
    for (const uint32_t at : loop.turn()) {
      const isa::Instruction& instruction = loop[at];
      const isa::Op op = instruction.op;
      const bool is_load = op == isa::Op::Ld || op == isa::Op::Load;
      const bool is_store = op == isa::Op::St || op == isa::Op::Store;
      const bool uses = works_on(instruction, made);
      loads |= uses && is_load, stores |= uses && is_store;
      branches |= uses && isa::is_branch(op), exits |= uses && loop.is_exit(at);
      if (has(registers, instruction.destination)) continue;
      std::erase(made, instruction.destination);
      if (uses && !is_load && instruction.destination.is_register()) made.push_back(instruction.destination);
    }
  }

  bool loads = false, stores = false, branches = false, exits = false;
};

/// Tries one register as the cursor of a loop.
class ScanFinder {
 public:
  ScanFinder(const LoopCode& loop, std::span<const LoopCode> inner, const isa::Operand& cursor)
      : loop_(loop), inner_(inner), cursors_{cursor} {}

  std::optional<Scan> find() {
    if (!find_steps() || !Uses(loop_, cursors_).loads) return std::nullopt;
    for (const LoopCode& inner : inner_) {
      if (std::ranges::any_of(inner.turn(), [&](uint32_t at) { return steps_.contains(at); }))
        moving_.push_back(&inner);
    }
    const auto first = moving_.empty() ? steps_.begin() : steps_.lower_bound(moving_.back()->head());
    direction_ = first->second > 0 ? 1 : -1;
    if (!has_uneven_turns() || would_hide_a_count()) return std::nullopt;
    Scan scan{loop_.head(), loop_.last(), cursors_, {}, direction_ > 0};
    for (const auto& [at, by] : steps_) scan.steps.push_back(at);
    scan.start = {cursors_[0], std::has_single_bit(static_cast<uint64_t>(unit_)) ? direction_ * unit_ : 0,
                  loop_.head()};
    for (const uint32_t at : loop_.turn()) {
      for (const isa::Operand& source : loop_[at].sources) {
        if (source.is_register() && !is_written(source) && !has(scan.start.givens, source))
          scan.start.givens.push_back(source);
      }
    }
    return scan;
  }

 private:
  struct Advance {
    int64_t least = INT64_MAX, most = INT64_MIN;

    bool is_reached() const { return least <= most; }
    void take(const Advance& other) {
      least = std::min(least, other.least), most = std::max(most, other.most);
    }
  };

  /// Says whether the cursor and its copies are only ever made from one another, by short steps.
  bool find_steps() {
    constexpr size_t kMostCopies = 4;
    constexpr int64_t kFarthest = 1 << 24;
    for (size_t done = 0; done < cursors_.size() && done < kMostCopies; ++done) {
      for (const uint32_t at : loop_.turn()) {
        if (loop_[at].destination != cursors_[done]) continue;
        const std::optional<LoopCode::Step> step = loop_.step_at(at);
        if (!step || step->by > kFarthest || step->by < -kFarthest) return false;
        if (!has(cursors_, step->from)) cursors_.push_back(step->from);
        if (step->by != 0) steps_[at] = step->by, unit_ = std::gcd(unit_, step->by);
      }
    }
    const auto is_short = [&](const auto& step) { return std::abs(step.second) <= kLongestStep * unit_; };
    // What looked like a step is a copy, if the register that it came by is one of the cursors.
    std::erase_if(steps_, [&](const auto& step) {
      return loop_[step.first].op == isa::Op::Mov && has(cursors_, loop_[step.first].sources[0]);
    });
    return !steps_.empty() && cursors_.size() <= kMostCopies && std::ranges::all_of(steps_, is_short) &&
           std::ranges::all_of(cursors_, [&](const isa::Operand& reg) { return is_written(reg); });
  }

  bool is_written(const isa::Operand& reg) const {
    return std::ranges::any_of(loop_.turn(), [&](uint32_t at) { return loop_[at].destination == reg; });
  }

  /// How far a turn moves the cursor on. An inner loop that moves it is taken to do so by one unit.
  Advance advance_in(const LoopCode& loop) const {
    std::vector<Advance> before(loop.last() + 2 - loop.head());
    before[0] = {0, 0};
    Advance whole;
    for (const uint32_t at : loop.turn()) {
      Advance here = before[at - loop.head()];
      if (!here.is_reached()) continue;
      const auto step = steps_.find(at);
      int64_t by = step == steps_.end() ? 0 : direction_ * step->second / unit_;
      by += at != loop.head() && std::ranges::count(moving_, at, &LoopCode::head) > 0;
      here.least += by, here.most += by;
      if (falls_through(loop[at].op)) before[at + 1 - loop.head()].take(here);
      if (!isa::is_branch(loop[at].op)) continue;
      const uint32_t target = loop[at].target;
      if (target == loop.head()) whole.take(here);
      if (target > at && loop.has(target)) before[target - loop.head()].take(here);
    }
    return whole;
  }

  /// Whether every turn, of inner loops too, moves the cursor on, but not all alike.
  bool has_uneven_turns() const {
    const auto moves_on = [&](const LoopCode* loop) {
      const Advance advance = advance_in(*loop);
      return advance.is_reached() && advance.least > 0;
    };
    if (!moves_on(&loop_) || !std::ranges::all_of(moving_, moves_on)) return false;
    const auto [least, most] = advance_in(loop_);
    return !moving_.empty() || (least < most && least <= kLongestShortestTurn);
  }

  /// Cases that have taken different numbers of turns meet in a scan, so a count of turns becomes secret.
  /// That is too dear if it ends the loop or, where the turns are short, if it steers anything.
  bool would_hide_a_count() const {
    return std::ranges::any_of(loop_.turn(), [&](uint32_t at) {
      const isa::Operand& reg = loop_[at].destination;
      const auto is_own = [&](const isa::Operand& source) { return !source.is_register() || source == reg; };
      const auto& sources = loop_[at].sources;
      const bool counts =
          loop_.own_step_at(at) != 0 || (sources[0] == reg && std::ranges::all_of(sources, is_own));
      if (!reg.is_register() || !counts || has(cursors_, reg) || !loop_.is_only_write(at) ||
          !loop_.is_once_a_turn(at))
        return false;
      const Uses uses(loop_, {reg});
      return uses.exits || (moving_.empty() && (uses.loads || uses.stores || uses.branches));
    });
  }

  const LoopCode& loop_;
  std::span<const LoopCode> inner_;
  Registers cursors_;
  std::map<uint32_t, int64_t> steps_;  ///< By instruction.
  int64_t unit_ = 0, direction_ = 1;
  std::vector<const LoopCode*> moving_;  ///< The inner loops that have steps.
};

std::optional<Scan> scan_in(const LoopCode& loop, std::span<const LoopCode> inner) {
  constexpr size_t kMostTried = 8, kMostInnerLoops = 32;  // They keep the search linear in the code.
  Registers tried;
  // The cursor is read at the head before the turn makes copies of it.
  Registers written;
  for (const uint32_t at : loop.turn()) {
    for (const isa::Operand& reg : loop[at].sources) {
      if (!reg.is_register() || has(written, reg) || has(tried, reg)) continue;
      if (tried.size() == kMostTried || inner.size() > kMostInnerLoops) return std::nullopt;
      tried.push_back(reg);
      if (std::optional<Scan> scan = ScanFinder(loop, inner, reg).find()) return scan;
    }
    if (!has(written, loop[at].destination)) written.push_back(loop[at].destination);
  }
  return std::nullopt;
}

}  // namespace

Scans::Scans(std::span<const LoopCode> loops) {
  for (auto loop = loops.begin(); loop != loops.end(); ++loop) {
    const auto end = std::ranges::upper_bound(loop, loops.end(), loop->last(), {}, &LoopCode::head);
    const std::span around(loop, end);
    // A count of turns that is secret has 16 bits.
    const auto has_long_bound = [](const LoopCode& each) { return each[each.head()].bound > UINT16_MAX; };
    if (std::ranges::any_of(around, has_long_bound)) continue;
    if (std::optional<Scan> scan = scan_in(*loop, around.subspan(1))) {
      all_.push_back(*std::move(scan));
      numbers_.resize(loop->head() + 1);
      numbers_.back() = all_.size();
    }
  }
}

}  // namespace lutra::vm
