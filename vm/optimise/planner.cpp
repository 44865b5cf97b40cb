#include "vm/optimise/planner.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "vm/optimise/lowering.h"
#include "vm/rewrite/cones.h"

namespace lutra::vm {
namespace {

/// How deep a cone must be to become a table: long ones alone, and then all that may save a refresh.
constexpr std::array kConeDepths = {kLongConeDepth, 2.0};

/// About what planning takes for each node of a graph, and how many entries of tables are made in that time.
constexpr double kPlanningSecondsANode = 10e-6, kQuickEntriesANode = 512;

unsigned threads_of(const PlanOptions& options) { return options.for_throughput ? 1 : options.threads; }

/// One way to plan a window.
struct Candidate {
  Plan plan;
  Carry carry;
};

Candidate plan_as_written(const Window& window, const PlanOptions& options, const Carry& carry,
                          const MakeTableLowering& make_tables = {}) {
  Circuit circuit(options.noise, options.stop);
  Words words(circuit, options.optimise);
  Arrays arrays(words);
  const std::unique_ptr<TableLowering> tables = make_tables ? make_tables(words, arrays) : nullptr;
  Lowering lowering(window, options, carry, words, arrays, tables.get());

  Exporter exporter(words, arrays, options.ready);
  for (const Value live : window.live) {
    circuit.set_line(window.graph[live].line);
    window.graph.width_of(live) == 0 ? exporter.add(lowering.page_of(live))
                                     : exporter.add(lowering.word_of(live));
  }
  Plan plan;
  plan.slots = carry.slots;
  plan.imports = carry.slots.size();
  plan.catalogue = options.dispatch.catalogue;
  plan.nodes = lowering.counts();
  std::vector<Turned> leaves = exporter.leaves();
  circuit.set_line(0);
  for (const Value page : window.pages) {
    leaves.push_back(
        plan.pages.emplace_back(arrays.within(lowering.page_of(page), circuit.budget() + 0.5).leaf));
    plan.page_noise = std::max(plan.page_noise, circuit.noise(leaves.back()) * circuit.unit());
  }

  const Demand demand = settle(circuit, leaves, exporter.selectors(), threads_of(options));
  Emitter emitter(circuit, demand, plan, leaves, exporter.selectors(), tables.get());
  for (Turned& page : plan.pages) page = emitter.operand(page);
  Carry after = exporter.finish(emitter, plan);
  plan.planning_steps = circuit.effort.spent();
  return {std::move(plan), std::move(after)};
}

/// Plans a window as it is written and with tables for its cones, and keeps the quickest plan: a table ends
/// the sums and diagrams that ran through its cone, and only a whole plan shows what that costs.
class WayChooser {
 public:
  WayChooser(const Window& window, const PlanOptions& options, const Carry& carry)
      : window_(window), options_(options), carry_(carry), cones_(window), ways_(1) {
    for (const double depth : kConeDepths) {
      std::vector<Value> tops = cones_.tops(depth);
      if (!tops.empty() && tops != ways_.back().tops)
        ways_.push_back({depth, cones_.price_of(tops), std::move(tops)});
    }
  }

  Candidate run() {
    if (ways_.size() == 1) return plan_as_written(window_, options_, carry_);
    const bool is_settled = try_favourite();
    if (!is_settled) try_the_rest();
    Way& best = *std::ranges::min_element(ways_, {}, &Way::seconds);
    best.candidate->plan.planning_steps = 0;
    for (const Way& way : ways_) best.candidate->plan.planning_steps += way.steps;
    best.candidate->carry.precedent = is_settled && carry_.precedent
                                          ? carry_.precedent
                                          : Carry::Precedent{best.depth, best.seconds / nodes()};
    return *std::move(best.candidate);
  }

 private:
  struct Way {
    double depth = 0;  ///< Of its cones; 0 for none.
    Cones::Price price;
    std::vector<Value> tops;
    bool is_tried = false;
    std::optional<Candidate> candidate;
    double seconds = HUGE_VAL;
    uint64_t steps = 0;
  };

  double nodes() const { return static_cast<double>(window_.graph.nodes().size()); }

  void plan(Way& way) const {
    if (std::exchange(way.is_tried, true)) return;
    Effort effort(options_.stop);
    const std::optional<Window> tabulated =
        way.tops.empty() ? std::nullopt : cones_.tabulated(way.tops, effort);
    if (tabulated || way.tops.empty()) {
      const Plan& plan =
          way.candidate.emplace(plan_as_written(tabulated ? *tabulated : window_, options_, carry_)).plan;
      way.seconds = predict_time(plan, Dependencies(plan), threads_of(options_));
      effort.spend(plan.planning_steps);
    }
    way.steps = effort.spent();
  }

  /// No other way is tried if this one runs in less time than that would take, or if it won in a window that
  /// cost about the same for its size.
  bool try_favourite() {
    constexpr double kLikeness = 1.125;
    if (Way& deepest = ways_[1]; deepest.depth == kLongConeDepth && deepest.price.cmuxes < nodes()) {
      plan(deepest);
      if (deepest.seconds < nodes() * kPlanningSecondsANode) return true;
    }
    if (!carry_.precedent) return false;
    const auto way = std::ranges::find(ways_, carry_.precedent->cone_depth, &Way::depth);
    if (way == ways_.end()) return false;
    plan(*way);
    const double ratio = way->seconds / nodes() / carry_.precedent->seconds_a_node;
    return ratio < kLikeness && 1 / ratio < kLikeness;
  }

  /// Large tables take long to make, so they wait until it is known whether they could win.
  void try_the_rest() {
    const auto is_quick = [&](const Way& way) { return way.price.entries <= kQuickEntriesANode * nodes(); };
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(size_t{0}, ways_.size(), [&](size_t way) {
        if (is_quick(ways_[way])) plan(ways_[way]);
      });
    });
    for (Way& way : ways_) {
      if (way.price.cmuxes * kCmuxTime / threads_of(options_) <
          std::ranges::min_element(ways_, {}, &Way::seconds)->seconds)
        plan(way);
    }
  }

  const Window& window_;
  const PlanOptions& options_;
  const Carry& carry_;
  Cones cones_;
  std::vector<Way> ways_;
};

}  // namespace

Plan make_plan(const Window& window, const PlanOptions& options, Carry& carry,
               const MakeTableLowering& tables) {
  Candidate best = options.optimise && !tables ? WayChooser(window, options, carry).run()
                                               : plan_as_written(window, options, carry, tables);
  carry = std::move(best.carry);
  return std::move(best.plan);
}

}  // namespace lutra::vm
