// Each total's weights are found from its top down, so that a value with several users is visited once.
#include "vm/rewrite/totals.h"

#include <algorithm>
#include <map>
#include <utility>

#include "vm/rewrite/linear_steps.h"
#include "vm/rewrite/rewriter.h"
#include "vm/rewrite/total.h"
#include "vm/rewrite/usage.h"

namespace lutra::vm {
namespace {

/// How many totals may each take the terms of one value.
constexpr size_t kMostSharers = 4;
/// They do so only along a chain of this many reductions and shared sums: fewer are as well evaluated.
constexpr unsigned kShortestSharedChain = 4;

class TotalFinder {
 public:
  explicit TotalFinder(const Window& window)
      : graph_(window.graph), usage_(find_usage(window)), states_(usage_.size()) {
    find_steps();
    for (size_t index = states_.size(); index-- > 0;) visit(index);
  }

  std::vector<Total> totals;  ///< Last first.

 private:
  struct Share {
    uint32_t total;
    uint64_t weight;
  };
  struct State {
    std::optional<LinearStep> step;
    uint32_t linear_users = 0;
    unsigned obstacles = 0;  ///< The most reductions and shared sums on a way down from it, itself apart.
    std::vector<Share> shares;
    uint32_t sharing_users = 0;
  };

  const Node& node_at(size_t index) const { return graph_.nodes()[index]; }
  bool adds(size_t index) const { return node_at(index).adds_or_subtracts(); }
  bool is_shared_sum(size_t index) const {
    return adds(index) && usage_[index].users > 1 && usage_[index].stores == 0 &&
           states_[index].linear_users == usage_[index].users;
  }

  void find_steps() {
    const auto each_operand = [&](const State& state, const auto& visit) {
      for (size_t place = 0; state.step && place < 2; ++place) {
        if (const Value operand = state.step->parts[place].operand; is_secret(operand))
          visit(index_of(operand));
      }
    };
    for (size_t index = 0; index < states_.size(); ++index) {
      if (usage_[index].users > 0) states_[index].step = linear_step_of(graph_, node_at(index));
      each_operand(states_[index], [&](size_t operand) { ++states_[operand].linear_users; });
      // The comparison of a conditional subtraction goes with it.
      if (const auto& step = states_[index].step; step && step->reduction == 1)
        --usage_[index_of(step->parts[0].operand)].users;
    }
    for (State& state : states_) {
      each_operand(state, [&](size_t operand) {
        const State& below = states_[operand];
        if (below.step)
          state.obstacles = std::max(state.obstacles,
                                     below.obstacles + (below.step->reduction > 0 || is_shared_sum(operand)));
      });
    }
  }

  /// Whether its totals should take its operands in its place.
  bool opens(size_t index) const {
    const State& state = states_[index];
    if (!state.step || state.shares.empty() || state.sharing_users < usage_[index].users) return false;
    if (!std::ranges::all_of(
            state.shares, [&](Share share) { return state.step->holds_modulo(totals[share.total].modulus); }))
      return false;
    if (state.shares.size() > 1 && usage_[index].users > 1) return state.obstacles >= kShortestSharedChain;
    return state.obstacles > 0 || state.step->reduction > 0 ||
           (adds(index) && std::ranges::all_of(state.shares, [&](Share share) {
              return totals[share.total].is_unit(share.weight);
            }));
  }

  void visit(size_t index) {
    State& state = states_[index];
    if (usage_[index].users == 0 && state.shares.empty()) return;
    const bool is_open = opens(index);
    const bool spares_sum = is_shared_sum(index) && state.sharing_users >= usage_[index].users &&
                            (is_open || state.shares.size() == 1);
    for (const Share share : state.shares) {
      Total& total = totals[share.total];
      total.gain += 2 * spares_sum + (is_open ? state.step->reduction : 0);
      if (!is_open) total.terms.push_back({static_cast<Value>(kFirstNode + index), share.weight});
    }
    if (!state.step) return;
    if (!is_open) {
      state.shares = {{static_cast<uint32_t>(totals.size()), 1}};
      totals.push_back({static_cast<Value>(kFirstNode + index), state.step->modulus});
    }
    for (const Share share : state.shares) {
      Total& total = totals[share.total];
      total.constant = total.plus_product(total.constant, share.weight, state.step->constant);
    }
    for (const LinearStep::Part& part : state.step->parts) {
      if (is_secret(part.operand)) hand_down(state.shares, part);
    }
  }

  void hand_down(const std::vector<Share>& shares, const LinearStep::Part& part) {
    State& below = states_[index_of(part.operand)];
    bool has_all = true;
    for (const Share share : shares) {
      Total& total = totals[share.total];
      const auto found = std::ranges::find(below.shares, share.total, &Share::total);
      const uint64_t weight =
          total.plus_product(found == below.shares.end() ? 0 : found->weight, share.weight, part.factor);
      if (found != below.shares.end()) {
        found->weight = weight;
      } else if (below.shares.size() < kMostSharers) {
        below.shares.push_back({share.total, weight});
      } else {
        total.terms.push_back({part.operand, weight});
        has_all = false;
      }
    }
    below.sharing_users += has_all;
  }

  const Graph& graph_;
  std::vector<Usage> usage_;
  std::vector<State> states_;
};

/// The trees of `or` and of `xor`, which are totals too where their terms exclude one another.
void find_bitwise_totals(const Window& window, std::vector<Total>& totals) {
  const Graph& graph = window.graph;
  const std::vector<Usage> usage = find_usage(window);
  std::vector<bool> inner(usage.size());
  for (size_t index = usage.size(); index-- > 0;) {
    const Node& top = graph.nodes()[index];
    if (inner[index] || usage[index].users == 0 || top.backend > Backend::Lhe ||
        (!top.is(isa::Op::Or) && !top.is(isa::Op::Xor)))
      continue;
    Total total{static_cast<Value>(kFirstNode + index), Integer{1} << top.width, top.signature()->op};
    for (std::vector todo = {top.operands[0], top.operands[1]}; !todo.empty();) {
      const Value value = todo.back();
      todo.pop_back();
      if (!is_secret(value)) {
        total.constant = isa::evaluate(*top.signature(), {total.constant, graph.bits_of(value)});
      } else if (graph[value].is(total.op) && graph[value].backend <= Backend::Lhe &&
                 usage[index_of(value)].users == 1) {
        inner[index_of(value)] = true;
        todo.insert(todo.end(), {graph[value].operands[0], graph[value].operands[1]});
      } else {
        total.terms.push_back({value, 1});
      }
    }
    totals.push_back(std::move(total));
  }
}

}  // namespace

std::optional<Window> with_totals_gathered(const Window& window) {
  std::vector<Total> totals = std::move(TotalFinder(window).totals);
  find_bitwise_totals(window, totals);
  std::map<Value, Total> better;
  for (Total& total : totals) {
    total.group_terms(window.graph);
    if (total.is_worth_writing()) better.emplace(total.top, std::move(total));
  }
  if (better.empty()) return std::nullopt;
  Rewriter rewriter(window);
  for (size_t index = 0; index < window.graph.nodes().size(); ++index) {
    const Node& node = window.graph.nodes()[index];
    const auto total = better.find(kFirstNode + index);
    rewriter.graph.set_origin(node.line, node.backend);
    const Value value = total == better.end() ? 0 : total->second.write(window.graph, rewriter);
    rewriter.set(index, is_secret(value) ? value : rewriter.copy(node));
  }
  return rewriter.finish();
}

}  // namespace lutra::vm
