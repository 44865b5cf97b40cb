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

/// About how many entries of tables are made in the time that planning takes for each node of a graph.
constexpr double kQuickEntriesANode = 512;
/// A plan seldom takes more steps to make than this for each second that it runs, or than the fewest.
constexpr double kStepsASecond = 2e6, kFewestSteps = 1 << 18;

unsigned threads_of(const PlanOptions& options) { return options.for_throughput ? 1 : options.threads; }

/// One way to plan a window.
struct Candidate {
  Plan plan;
  Carry carry;
};

Candidate plan_as_written(const Window& window, const PlanOptions& options, const Carry& carry,
                          const MakeTableLowering& make_tables, uint64_t most_steps = UINT64_MAX) {
  Circuit circuit(options.noise, Effort(options.stop, most_steps));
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
  const auto emit = [&](Emitter::Timing timing, size_t& repeated_refreshes) {
    Candidate made{plan};
    Emitter emitter(circuit, demand, made.plan, leaves, exporter.selectors(), tables.get(), timing);
    for (Turned& page : made.plan.pages) page = emitter.operand(page);
    made.carry = Exporter(exporter).finish(emitter, made.plan);
    repeated_refreshes = emitter.repeated_refreshes();
    return made;
  };
  size_t repeated = 0, repeated_if_late = 0;
  Candidate best = emit(Emitter::Timing::AsWritten, repeated);
  // A second plan is worth making if those refreshes cost a tenth of what its steps do.
  if (!tables && 10 * kRefreshCmuxes * repeated > best.plan.steps.size()) {
    if (Candidate late = emit(Emitter::Timing::Late, repeated_if_late); repeated_if_late < repeated)
      best = std::move(late);
  }
  best.plan.planning_steps = circuit.effort.spent();
  return best;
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
    if (ways_.size() == 1) return plan_as_written(window_, options_, carry_, {});
    const bool is_settled = try_precedent();
    if (!is_settled) try_all();
    Way& best = quickest();
    Candidate chosen = std::move(best.candidate);
    chosen.plan.planning_steps = 0;
    for (const Way& way : ways_) chosen.plan.planning_steps += way.steps;
    chosen.carry.precedent =
        is_settled ? carry_.precedent : Carry::Precedent{best.depth, best.seconds / nodes()};
    return chosen;
  }

 private:
  struct Way {
    double depth = 0;  ///< Of its cones; 0 for none.
    Cones::Price price;
    std::vector<Value> tops;
    bool is_tried = false;
    Candidate candidate;
    double seconds = HUGE_VAL;
    uint64_t steps = 0;
  };

  double nodes() const { return static_cast<double>(window_.graph.nodes().size()); }

  Way& quickest() { return *std::ranges::min_element(ways_, {}, &Way::seconds); }

  /// Gives up once it has taken longer than a plan would that runs in `seconds_to_beat`.
  void plan(Way& way, double seconds_to_beat) const {
    if (std::exchange(way.is_tried, true)) return;
    const auto most_steps =
        static_cast<uint64_t>(std::min(kFewestSteps + kStepsASecond * seconds_to_beat, 0x1p63));
    Effort effort(options_.stop, most_steps);
    try {
      const std::optional<Window> tabulated =
          way.tops.empty() ? std::nullopt : cones_.tabulated(way.tops, effort);
      way.steps = effort.spent();
      if (!tabulated && !way.tops.empty()) return;
      way.candidate = plan_as_written(tabulated ? *tabulated : window_, options_, carry_, {}, most_steps);
    } catch (const Effort::Exhausted&) {
      way.steps = most_steps;
      return;
    }
    way.seconds = predict_time(way.candidate.plan, Dependencies(way.candidate.plan), threads_of(options_));
    way.steps += way.candidate.plan.planning_steps;
  }

  /// Whether the way that won in an earlier window costs about the same here, for the window's size.
  bool try_precedent() {
    constexpr double kLikeness = 1.125;
    if (!carry_.precedent) return false;
    const auto way = std::ranges::find(ways_, carry_.precedent->cone_depth, &Way::depth);
    if (way == ways_.end()) return false;
    plan(*way, HUGE_VAL);
    const double ratio = way->seconds / nodes() / carry_.precedent->seconds_a_node;
    return ratio < kLikeness && 1 / ratio < kLikeness;
  }

  /// Long cones nearly always win. Other large tables take long to make, so they wait until it is known
  /// whether they could.
  void try_all() {
    if (ways_[1].depth == kLongConeDepth) plan(ways_[1], HUGE_VAL);
    const double seconds_to_beat = quickest().seconds;
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(size_t{0}, ways_.size(), [&](size_t way) {
        if (ways_[way].price.entries <= kQuickEntriesANode * nodes()) plan(ways_[way], seconds_to_beat);
      });
    });
    for (Way& way : ways_) {
      if (way.price.cmuxes * kCmuxTime / threads_of(options_) < quickest().seconds)
        plan(way, quickest().seconds);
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
