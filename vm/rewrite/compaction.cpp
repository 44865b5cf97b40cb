#include "vm/rewrite/compaction.h"

#include <algorithm>

#include "vm/plan/cost.h"
#include "vm/rewrite/keys.h"
#include "vm/rewrite/supposition.h"

namespace lutra::vm {
namespace {

/// A count takes three refreshes a step or so, and a shift one CMux for each later step.
constexpr size_t kFewestShifts = 4, kMostShifts = kRefreshCmuxes / 2;

/// That a step counts, and finds the count at one number.
struct Placing {
  Condition counts;
  KeyTest place;
};

std::optional<Placing> placing_of(const Graph& graph, Condition condition) {
  const auto parts = conjuncts_of(graph, condition);
  for (size_t side = 0; parts && side < 2; ++side) {
    const std::optional<KeyTest> test = key_test_of(graph, (*parts)[side]);
    if (test && graph[test->key].is(isa::Op::Add)) return Placing{(*parts)[1 - side], *test};
  }
  return std::nullopt;
}

}  // namespace

bool Compaction::is_placing(const Graph& graph, Condition condition) {
  return placing_of(graph, condition).has_value();
}

/// Back to where the count was public.
bool Compaction::read_steps(const Graph& graph, Condition last, Value count) {
  const uint8_t width = graph.width_of(count);
  steps_ = {{last, count}};
  while (is_secret(count) && steps_.size() < kMostShifts) {
    const Node& node = graph[count];
    const std::optional<Choice> choice = choice_of(graph, count);
    if (node.is(isa::Op::Add) && is_secret(node.operands[1]) && is_flag(graph, node.operands[1])) {
      steps_.push_back({plain(graph, {node.operands[1]}), count = node.operands[0]});
    } else if (choice && std::max(choice->yes, choice->no) == std::min(choice->yes, choice->no) + 1 &&
               std::max(choice->yes, choice->no) < kFirstConstant) {
      steps_.push_back({choice->yes > choice->no ? choice->condition : !choice->condition,
                        count = std::min(choice->yes, choice->no)});
    } else if (is_flag(graph, count)) {
      steps_.push_back({plain(graph, {count}), 0});
      count = 0;
    } else {
      return false;
    }
  }
  start_ = count;
  return count < kFirstConstant && start_ + steps_.size() <= isa::all_ones(width);
}

std::optional<Compaction> Compaction::find(const Graph& graph, std::span<const ExitChain::Exit> exits) {
  const std::optional<Placing> last = exits.empty() ? std::nullopt : placing_of(graph, exits[0].condition);
  Compaction found;
  if (!last || !found.read_steps(graph, last->counts, last->place.key) || found.steps_.size() < kFewestShifts)
    return std::nullopt;
  found.wanted_ = last->place.bits;
  if (found.wanted_ < found.start_ || found.wanted_ - found.start_ >= found.steps_.size())
    return std::nullopt;
  for (; found.exits_ < std::min(exits.size(), found.steps_.size()); ++found.exits_) {
    Step& step = found.steps_[found.exits_];
    const std::optional<Placing> own = placing_of(graph, exits[found.exits_].condition);
    if (!own || own->counts != step.counts || own->place.key != step.before ||
        own->place.bits != found.wanted_)
      break;
    step.value = exits[found.exits_].value;
  }
  // The tests of the first two steps have been simplified, and an element may be stored over itself.
  const size_t possible = found.steps_.size() - (found.wanted_ - found.start_);
  return found.exits_ + 2 >= possible ? std::optional(found) : std::nullopt;
}

Value Compaction::write(Graph& graph, Value otherwise, uint8_t width) const {
  const size_t place = wanted_ - start_;
  // The elements share their selections if they end in the same value.
  const bool needs_test = is_secret(otherwise) && place > 1;
  const Value none = needs_test ? 0 : otherwise;
  std::vector<Value> later(place + 1, none);  // What the steps so far put at each place.
  for (size_t earlier = steps_.size(); const Step& step : steps_) {
    --earlier;
    for (size_t at = place + 1; at-- > place - std::min(place, earlier);)
      later[at] = selection(
          graph, {step.counts, at > 0 ? later[at - 1] : step.value.value_or(otherwise), later[at]}, width);
  }
  if (!needs_test) return later[place];
  const uint8_t count_width = graph.width_of(steps_[0].before);
  const Value count = compute(graph, isa::Op::Add, count_width, steps_[0].before,
                              selection(graph, {steps_[0].counts, 1, 0}, count_width));
  return selection(
      graph,
      {{compare(graph, {isa::Op::Gt, count_width, count, graph.constant(wanted_)})}, later[place], otherwise},
      width);
}

}  // namespace lutra::vm
