#include "vm/optimise/planner.h"

#include <algorithm>
#include <utility>

#include "vm/optimise/lowering.h"
#include "vm/rewrite/cones.h"

namespace lutra::vm {
namespace {

/// How deep a cone must be to become a table: long ones alone, and then all that may save a refresh.
constexpr std::array kConeDepths = {kLongConeDepth, 2.0};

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

  const Demand demand =
      settle(circuit, leaves, exporter.selectors(), options.for_throughput ? 1 : options.threads);
  Emitter emitter(circuit, demand, plan, leaves, exporter.selectors(), tables.get());
  for (Turned& page : plan.pages) page = emitter.operand(page);
  Carry after = exporter.finish(emitter, plan);
  plan.planning_steps = circuit.effort.spent();
  return {std::move(plan), std::move(after)};
}

/// A table ends the sums and diagrams that ran through its cone, and only a whole plan shows what that costs.
void try_cones(const Window& window, const PlanOptions& options, const Carry& carry, Candidate& best) {
  const auto seconds_of = [&](const Plan& plan) {
    return predict_time(plan, Dependencies(plan), options.for_throughput ? 1 : options.threads);
  };
  const Cones cones(window);
  Effort effort(options.stop);
  effort.spend(best.plan.planning_steps);
  std::vector<Value> tried;
  for (const double depth : kConeDepths) {
    const std::vector<Value> tops = cones.tops(depth);
    if (tops.empty() || tops == std::exchange(tried, tops)) continue;
    const std::optional<Window> tabulated = cones.tabulated(tops, effort);
    if (!tabulated) continue;
    Candidate candidate = plan_as_written(*tabulated, options, carry);
    effort.spend(candidate.plan.planning_steps);
    if (seconds_of(candidate.plan) < seconds_of(best.plan)) best = std::move(candidate);
  }
  best.plan.planning_steps = effort.spent();
}

}  // namespace

Plan make_plan(const Window& window, const PlanOptions& options, Carry& carry,
               const MakeTableLowering& tables) {
  Candidate best = plan_as_written(window, options, carry, tables);
  if (options.optimise && !tables) try_cones(window, options, carry, best);
  carry = std::move(best.carry);
  return std::move(best.plan);
}

}  // namespace lutra::vm
