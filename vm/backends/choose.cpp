#include "vm/backends/choose.h"

#include <algorithm>
#include <numeric>

#include "isa/instructions.h"
#include "runtime/table_backend.h"
#include "vm/backends/lowering.h"
#include "vm/plan/cost.h"
#include "vm/plan/stage.h"
#include "vm/rewrite/simplify.h"

namespace lutra::vm {
namespace {

/// Another backend has to be this much quicker than `lhe`, which needs no further key.
constexpr double kLeastGain = 1.05;
/// About the most independent chains of tables that one record's window holds.
constexpr uint64_t kMostChains = 128;

/// One way to run a window.
struct Draft {
  Plan plan;
  Carry carry;
  std::vector<NodeQuote> quotes;  ///< By node; empty if no table backend has any.
};

/// A table of one secret byte, as against wiring.
bool is_byte_table(const Node& node) {
  if (!node.is_function() || node.is_wiring() ||
      (node.signature() && isa::family_of(node.signature()->op) == isa::Family::Logic))
    return false;
  const auto secret = std::ranges::find_if(node.operands, is_secret);
  return node.operand_width(secret - node.operands.begin()) == 8 &&
         std::ranges::all_of(node.operands,
                             [&](Value value) { return value == *secret || !is_secret(value); });
}

/// `choice` is for an instruction or a table that is left to `auto`.
Backend backend_of(const Node& node, Backend choice, const Catalogue& catalogue) {
  const bool is_open = node.backend == Backend::Auto && node.is_function();
  const Backend backend = is_open ? choice : node.backend;
  if (!is_table_backend(backend)) return Backend::Lhe;
  return catalogue[backend].limits().lone_tables && !is_byte_table(node) ? Backend::Lhe : backend;
}

/// `choices` has one for each node.
Draft make_draft(const Window& window, const PlanOptions& options, const Carry& carry,
                 std::vector<Backend> choices) {
  const Catalogue& catalogue = options.dispatch.catalogue;
  for (size_t node = 0; node < choices.size(); ++node)
    choices[node] = backend_of(window.graph.nodes()[node], choices[node], catalogue);
  Draft draft{.carry = carry};
  MakeTableLowering tables;
  if (std::ranges::any_of(choices, is_table_backend)) {
    tables = [&](Words& words, Arrays& arrays) {
      return std::make_unique<NetworkLowering>(words, arrays, catalogue, choices, draft.quotes);
    };
  }
  draft.plan = make_plan(window, options, draft.carry, tables);
  return draft;
}

/// Sets of nodes that pass values among themselves with no conversion.
class Regions {
 public:
  explicit Regions(size_t nodes) : parents_(nodes) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t of(size_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  void join(size_t x, size_t y) { parents_[of(x)] = of(y); }

 private:
  std::vector<size_t> parents_;
};

/// Entering a backend takes the blind rotation that `lhe` would spend too, and so does a result that `lhe`
/// reads. What a region gains is the refreshes of the values that stay inside it.
void choose_regions(const Window& window, std::span<const NodeQuote> quotes, Backend backend,
                    std::vector<Backend>& choices) {
  const auto saving = [&](size_t node) { return quotes[node].digits * refresh_seconds(); };
  const auto is_cheap = [&](size_t node) {
    return quotes[node].taken && quotes[node].seconds <= saving(node);
  };
  Regions regions(quotes.size());
  std::vector<bool> read_inside(quotes.size()), read_outside(quotes.size());
  for (size_t node = 0; node < quotes.size(); ++node) {
    const Node& made = window.graph.nodes()[node];
    for (const Value operand : made.operands) {
      if (!is_secret(operand) || !is_cheap(operand - kFirstNode) || made.as<operation::Patch>()) continue;
      (is_cheap(node) ? read_inside : read_outside)[operand - kFirstNode] = true;
      if (is_cheap(node)) regions.join(node, operand - kFirstNode);
    }
  }
  std::vector<double> gains(quotes.size());
  for (size_t node = 0; node < quotes.size(); ++node) {
    if (!is_cheap(node) || quotes[node].seconds == 0) continue;
    gains[regions.of(node)] +=
        (read_inside[node] && !read_outside[node] ? saving(node) : 0) - quotes[node].seconds;
  }
  for (size_t node = 0; node < quotes.size(); ++node) {
    if (gains[regions.of(node)] > 0 && choices[node] == Backend::Lhe) choices[node] = backend;
  }
}

Draft quickest_draft(const Window& window, const PlanOptions& options, const Carry& carry) {
  const auto draft = [&](std::vector<Backend> choices) {
    return make_draft(window, options, carry, std::move(choices));
  };
  std::vector<Backend> mixture(window.graph.nodes().size(), Backend::Lhe);
  Draft best = draft(mixture);
  const std::vector<Backend> backends = contenders(options.dispatch);
  const auto is_open = [](const Node& node) { return node.computes() && node.backend == Backend::Auto; };
  if (backends.empty() || std::ranges::none_of(window.graph.nodes(), is_open)) return best;

  const auto seconds_of = [&](const Draft& tried) {
    return Stage(tried.plan, options.noise, options.threads).cost(options.dispatch.records).total.seconds;
  };
  double least = seconds_of(best) / kLeastGain;
  const auto consider = [&](Draft tried) {
    if (const double seconds = seconds_of(tried); seconds < least) least = seconds, best = std::move(tried);
  };
  for (const Backend backend : backends) {
    Draft alone = draft(std::vector(mixture.size(), backend));
    if (alone.quotes.empty()) continue;
    choose_regions(window, alone.quotes, backend, mixture);
    consider(std::move(alone));
  }
  if (std::ranges::any_of(mixture, is_table_backend)) consider(draft(mixture));
  return best;
}

}  // namespace

std::vector<Backend> contenders(const Dispatch& dispatch) {
  std::vector<Backend> backends = dispatch.candidates;
  std::erase_if(backends, [&](Backend backend) {
    const runtime::TableQuotes& quotes = dispatch.catalogue[backend];
    const runtime::TableLimits limits = quotes.limits();
    if (limits.lone_tables || dispatch.records * kMostChains < limits.batch) return true;
    runtime::LimbTable table;
    for (unsigned bits = 0; bits < 4; bits += table.inputs.back()) {
      const unsigned width = table.inputs.emplace_back(std::min(4 - bits, limits.limb_bits));
      table.outputs.push_back({width});
      for (unsigned index = 0; index < 16; ++index)
        table.outputs.back().entries.push_back((index * index * 3 / 2 + index) >> bits & ((1U << width) - 1));
    }
    const double seconds = quotes.quote(std::array{runtime::TableUse{&table, limits.batch}}).seconds;
    return kLeastGain * seconds >= 2 * refresh_seconds() * static_cast<double>(limits.batch);
  });
  return backends;
}

Plan plan_window(const Window& window, const PlanOptions& options, Carry& carry) {
  Draft best = quickest_draft(options.optimise ? simplified(window) : window, options, carry);
  carry = std::move(best.carry);
  return std::move(best.plan);
}

}  // namespace lutra::vm
