#include "vm/rewrite/exits.h"

#include <algorithm>
#include <utility>

#include "vm/rewrite/compaction.h"
#include "vm/rewrite/supposition.h"

namespace lutra::vm {
namespace {

class Exits {
 public:
  Exits(Graph& graph, const NewUses& uses, ExitChain chain, const Node& result)
      : graph_(graph), uses_(uses), selections_(graph, uses), chain_(std::move(chain)), result_(result) {}

  std::optional<Value> improve() {
    for (ExitChain::Exit& exit : exits_) exit.condition = plain(graph_, exit.condition);
    if (Compaction::is_placing(graph_, !exits_.back().condition)) turn_last_exit_round();
    if (const std::optional<Compaction> compaction = Compaction::find(graph_, exits_)) {
      exits_.erase(exits_.begin(), exits_.begin() + static_cast<ptrdiff_t>(compaction->exits()));
      return compaction->write(graph_, first_match(), result_.width);
    }
    const bool has_dropped = drop_idle_exits();
    if (const std::optional<Value> total = running_total()) return total;
    if (!exits_.empty() && key_test_of(graph_, !exits_.back().condition)) turn_last_exit_round();
    bool has_cases = false;
    for (size_t end = exits_.size(); end > 0; end = start_of_cases(end))
      has_cases |= end - start_of_cases(end) >= kFewestCases;
    return chain_.has_guards || has_dropped || has_cases ? std::optional(first_match()) : std::nullopt;
  }

 private:
  void turn_last_exit_round() {
    exits_.back() = {!exits_.back().condition, std::exchange(chain_.otherwise, exits_.back().value)};
  }

  Value value_after(size_t exit) const {
    return exit + 1 < exits_.size() ? exits_[exit + 1].value : chain_.otherwise;
  }

  /// An exit only saves time, if without it the next would be taken with the same value: as in `while (x)`.
  bool drop_idle_exits() {
    std::vector<ExitChain::Exit> needed;
    for (size_t exit = 0; exit < exits_.size(); ++exit) {
      Supposition taken(graph_, exits_[exit].condition, exits_[exit].value);
      if ((exit + 1 == exits_.size() || taken.proves(exits_[exit + 1].condition)) &&
          taken.proves_equal(value_after(exit), exits_[exit].value, result_.width)) {
        taken.rely();
      } else {
        needed.push_back(exits_[exit]);
      }
    }
    return std::exchange(exits_, needed).size() > needed.size();
  }

  /// The first of the exits before `end` that all test one key; or else the last of them.
  size_t start_of_cases(size_t end) const {
    const auto key_of = [&](size_t exit) {
      return key_test_of(graph_, exits_[exit].condition).value_or(KeyTest()).key;
    };
    size_t start = end - 1;
    while (start > 0 && key_of(start) != 0 && key_of(start - 1) == key_of(start)) --start;
    return start;
  }

  /// Each exit on its own condition: those do not wait for one another, as the guards of the paths do.
  Value first_match() {
    Value value = chain_.otherwise;
    for (size_t end = exits_.size(); end > 0;) {
      const size_t start = start_of_cases(end);
      if (end - start < kFewestCases) {
        --end;
        value = selections_.select({exits_[end].condition, exits_[end].value, value}, result_.width,
                                   result_.facts);
        continue;
      }
      Cases cases;
      for (size_t exit = start; exit < end; ++exit)
        cases.try_emplace(key_test_of(graph_, exits_[exit].condition)->bits, exits_[exit].value);
      value = select_by_key(graph_, key_test_of(graph_, exits_[start].condition)->key, cases, value,
                            result_.width);
      end = start;
    }
    return value;
  }

  bool is_evaluated_sum(Value value) const {
    return uses_.of(value).others > 0 && (graph_[value].is(isa::Op::Add) || graph_[value].is(isa::Op::Sub));
  }

  /// Where each exit has the total so far, the result is one sum, each term under the guard of getting that
  /// far.
  std::optional<Value> running_total() {
    constexpr size_t kFewestExits = 4;
    std::vector<std::array<Addends, 2>> steps;  // Last first, back to one that is no such step.
    size_t sums = 0;
    for (size_t exit = exits_.size(); exit-- > 0;) {
      const Value before = exits_[exit].value;
      const Value after = value_after(exit);
      const std::optional<Difference> found = selections_.difference_of(after, before);
      if (is_secret(before) && (!found || !found->rests[1].empty() || is_evaluated_sum(before))) break;
      sums += found && !found->rests[0].empty();
      steps.push_back({found ? found->rests[0] : Addends{{after}, {before, true}}, {}});
    }
    if (steps.size() < kFewestExits || 2 * sums < exits_.size()) return std::nullopt;
    const size_t first = exits_.size() - steps.size();
    Addends terms;
    Condition reached = {1};
    for (size_t exit = first; exit < exits_.size(); ++exit) {
      reached = both(graph_, reached, !exits_[exit].condition);
      terms.push_back(selections_.conditional_term(reached, steps[exits_.size() - 1 - exit], result_.width));
    }
    chain_.otherwise = add_up(graph_, result_.width, exits_[first].value, terms, result_.facts);
    exits_.resize(first);
    return first_match();
  }

  Graph& graph_;
  const NewUses& uses_;
  Selections selections_;
  ExitChain chain_;
  std::vector<ExitChain::Exit>& exits_ = chain_.exits;
  const Node& result_;
};

}  // namespace

std::optional<Value> value_of_exits(Graph& graph, const NewUses& uses, ExitChain chain, const Node& result) {
  return Exits(graph, uses, std::move(chain), result).improve();
}

}  // namespace lutra::vm
