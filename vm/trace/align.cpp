// Loops that start at a secret place. The turns are aligned with the counter's values, so that it is public
// in each, and a case that starts later sits the turn out.

#include <algorithm>
#include <bit>

#include "isa/address.h"
#include "vm/interpreter.h"
#include "vm/trace/loop_watch.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

/// A loop is watched in stretches of this many turns.
constexpr Integer kMostStarts = LoopWatch::kMostTurns / 2;

}  // namespace

bool Tracer::is_worth_aligning(const Counter& counter) const {
  const Datum start = current_.read(counter.reg);
  if (!start.is_secret() || start.is_unset() || counter.is_given_up || bounds_.of_loop(counter.head))
    return false;
  const Facts facts = current_.assumptions.facts_of(start, counter.reg.width);
  const auto is_public = [&](const isa::Operand& reg) { return !current_.read(reg).is_secret(); };
  // Then `i - start` is public as it is.
  const auto is_related = [&](const isa::Operand& reg) {
    return reg != counter.reg && linear_of(current_.read(reg)).root == linear_of(start).root;
  };
  return Starts(counter, facts).turns < kMostStarts &&
         std::countr_one(facts.zeros | facts.ones) >= std::countr_zero(static_cast<uint64_t>(counter.step)) &&
         std::ranges::none_of(counter.companions, is_public) &&
         std::ranges::none_of(counter.givens, is_related);
}

/// Whether the two paths disagree on something public, which would then be secret only because of aligning.
bool Tracer::would_hide_public(const Counter& counter, const Path& late) {
  const auto agree = [](const Datum& x, const Datum& y) { return x.is_secret() || y.is_secret() || x == y; };
  const auto register_agrees = [&](uint64_t reg) {
    return agree(late.registers[reg], current_.registers[reg]) || !is_live(late, reg);
  };
  const auto page_agrees = [&](uint64_t number) {
    return !counter.stores_elsewhere || memory_.page(late.memory.pages, number)
                                            .matches(memory_.page(current_.memory.pages, number), agree);
  };
  return !late.registers.visit_differences(current_.registers, false, register_agrees) ||
         !late.memory.pages.visit_differences(current_.memory.pages, false, page_agrees);
}

/// Merges the cases that sat the last turn out. Gives a secret that is at most the counter's first value just
/// where the counter has that value, and elsewhere is the counter.
Datum Tracer::take_in(const Counter& counter, Path late) {
  const uint8_t width = counter.reg.width;
  const Datum start = late.read(counter.reg), turn = current_.read(counter.reg);
  const Starts starts(counter, late.assumptions.facts_of(start, width));
  const bool is_due =
      turn == starts.first && calculator().silent().compare(starts.has_begun(), width, start, turn) == 1;
  late.place = current_.place, late.pause = Path::Pause::None;
  merge(late, current_);
  current_ = std::move(late);
  current_.last_exit.reset();
  const Datum merged = current_.read(counter.reg);
  const Starts now(counter, current_.assumptions.facts_of(merged, width));
  return is_due && now.first == starts.first && now.is_signed == starts.is_signed ? start : merged;
}

void Tracer::align(std::span<Counter> counters) {
  for (Counter& counter : counters) {
    if (pending_.empty() && !current_.registers[counter.reg.register_index()].is_secret()) continue;
    // It comes after the paths that are back for the next turn.
    std::vector<uint32_t> late_place = current_.place;
    late_place.back() = order_.waiting_rank(counter.head);
    late_place.insert(late_place.end(), {current_.next, counter.reg.register_index()});
    const auto late = pending_.find(late_place);
    if (late == pending_.end() && !is_worth_aligning(counter)) continue;
    // The late cases then have a run of the loop to themselves.
    counter.is_given_up =
        counter.is_given_up || (late != pending_.end() && would_hide_public(counter, late->second));
    if (counter.is_given_up) return;
    const Datum start = late == pending_.end() ? current_.read(counter.reg)
                                               : take_in(counter, std::move(pending_.extract(late).mapped()));
    if (std::optional<Path> later = begin_turn(counter, start)) {
      later->place = std::move(late_place), later->pause = Path::Pause::Late;
      set_aside(*std::move(later));
    }
    return;
  }
}

/// Makes the counter public, at its first value, and gives the cases that start later.
std::optional<Path> Tracer::begin_turn(const Counter& counter, const Datum& start) {
  const uint8_t width = counter.reg.width;
  const Starts starts(counter, current_.assumptions.facts_of(current_.read(counter.reg), width));
  Datum begins = calculator().compare(starts.has_begun(), width, start, starts.first);
  Path late = current_;
  if (begins == 1 ||
      !late.assumptions.assume(isa::negation_of(starts.has_begun()), width, start, starts.first))
    return current_.write(counter.reg, starts.first), std::nullopt;
  if (Assumptions begun = current_.assumptions;
      begins.is_secret() && begun.assume(starts.has_begun(), width, start, starts.first)) {
    current_.assumptions = std::move(begun);
  } else {
    return std::nullopt;
  }
  const auto tips = forks_.split(current_.tip, std::move(begins));
  // The interpreter numbers its allocations in another way.
  const bool really_begins =
      followed_ != nullptr && isa::offset_of(followed_->read(counter.reg)) == isa::offset_of(starts.first);
  late.tip = tips[0], late.followed &= !really_begins;
  late.write(counter.reg, start);
  current_.tip = tips[1], current_.followed &= really_begins;
  current_.write(counter.reg, starts.first);
  return late;
}

}  // namespace lutra::vm
