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
    if (const std::optional<Value> kept = interrupted_compaction()) return kept;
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

  /// Where each exit has the element of a compaction so far. The compaction then runs to its end, and what it
  /// takes from after the exit is left out.
  std::optional<Value> interrupted_compaction() {
    std::vector<ExitChain::Exit> stores;  // Latest first, each with the guard of the exits before it.
    size_t end = exits_.size();
    while (end > 0 && exits_[end - 1].value == chain_.otherwise) --end;
    size_t first = end;
    for (; first > 0 && is_secret(exits_[first - 1].guard.value); --first) {
      const ExitChain::Exit& exit = exits_[first - 1];
      std::optional<Choice> store = choice_of(graph_, value_after(first - 1));
      if (store && store->yes == exit.value) store = store->turned_round();
      if (!store || store->no != exit.value || !Compaction::is_placing(graph_, store->condition)) break;
      stores.push_back({store->condition, store->yes, exit.guard});
    }
    const std::optional<Compaction> found = Compaction::find(graph_, stores);
    if (!found) return std::nullopt;
    stores.resize(found->exits());
    first = end - stores.size();
    const Value before = exits_[first].value;
    const auto compacted = [&](uint8_t width, Value none, const auto& value_of) {
      std::vector<ExitChain::Exit> changed = stores;
      for (ExitChain::Exit& store : changed) store.value = value_of(store);
      return Compaction::find(graph_, changed)->write(graph_, none, width);
    };
    const uint8_t width = result_.width;
    if (is_secret(before)) {
      // The elements share their selections only if they end in the same value.
      const Value is_stored =
          compacted(8, 0, [&](const auto& store) { return flag_of(graph_, !store.guard); });
      const Value stored = compacted(width, 0, [](const auto& store) { return store.value; });
      chain_.otherwise = selection(graph_, {{is_stored}, stored, before}, width);
    } else {
      chain_.otherwise = compacted(width, before, [&](const auto& store) {
        return selection(graph_, {store.guard, before, store.value}, width);
      });
    }
    exits_.resize(first);
    return first_match();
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
    return uses_.of(value).others > 0 && graph_[value].adds_or_subtracts();
  }

  /// Whether they are flags or constants, which cost little to add and take off again.
  bool is_slight(const Addends& addends) const {
    return std::ranges::all_of(addends, [&](const Addend& addend) {
      return !is_secret(addend.value) || is_flag(graph_, addend.value);
    });
  }

  static std::vector<Addends> each_alone(const Addends& addends) {
    std::vector<Addends> parts;
    for (const Addend& addend : addends) parts.push_back({addend});
    return parts;
  }

  /// Where each exit has the total so far, the result is one sum, each term under the guard of getting that
  /// far.
  std::optional<Value> running_total() {
    constexpr size_t kFewestExits = 4;
    std::vector<Addends> steps;  // Last first, back to one that is no such step.
    size_t sums = 0;
    for (size_t exit = exits_.size(); exit-- > 0;) {
      const Value before = exits_[exit].value;
      const Value after = value_after(exit);
      const std::optional<Difference> found = selections_.difference_of(after, before);
      if (is_secret(before) && (!found || !is_slight(found->rests[1]) || is_evaluated_sum(before))) break;
      sums += found && !found->rests[0].empty();
      Addends& step = steps.emplace_back(found ? found->rests[0] : Addends{{after}, {before, true}});
      for (size_t own = 0; found && own < found->rests[1].size(); ++own)
        step.push_back({found->rests[1][own].value, !found->rests[1][own].negative});
    }
    if (steps.size() < kFewestExits || 2 * sums < exits_.size()) return std::nullopt;
    const size_t first = exits_.size() - steps.size();
    Addends terms;
    Condition reached = {1};
    for (size_t exit = first; exit < exits_.size(); ++exit) {
      reached = both(graph_, reached, !exits_[exit].condition);
      const Addends& step = steps[exits_.size() - 1 - exit];
      for (const Addends& part : is_slight(step) ? each_alone(step) : std::vector<Addends>{step})
        terms.push_back(selections_.conditional_term(reached, {part, {}}, result_.width));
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
