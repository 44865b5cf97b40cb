#include "vm/plan/causes.h"

#include <algorithm>
#include <optional>

#include "isa/instructions.h"
#include "vm/plan/cost.h"

namespace lutra::vm {
namespace {

/// A run of fewer refreshes than this, each alone in its generation, is no more than an instruction's
/// carries.
constexpr size_t kShortestChain = 32;

using WeighedCause = std::optional<std::pair<Cause, double>>;

WeighedCause cause_of_instruction(const Node& node) {
  using enum isa::Family;
  const double width = node.operand_width(0);
  const bool has_two_secrets = is_secret(node.operands[0]) && is_secret(node.operands[1]);
  switch (isa::family_of(node.signature()->op)) {
    case Logic:
      return has_two_secrets ? WeighedCause({Cause::Logic, width}) : std::nullopt;
    case Shift:
      return is_secret(node.operands[1]) ? WeighedCause({Cause::Shift, 8 * width}) : std::nullopt;
    case Sum:
    case Count:
      return {{Cause::Sum, 4 * width}};
    case Product:
      return {{has_two_secrets ? Cause::Product : Cause::Sum, width * width}};
    case Quotient:
      return {{Cause::Quotient, (has_two_secrets ? 16 : 2) * width * width}};
    case Extreme:
    case Comparison:
      return {{Cause::Comparison, 4 * width}};
    case Selection:
      return {{Cause::Selection, node.width}};
    case Curve:
    case Table:
      return {{Cause::Table, 16 * width}};
    case Move:
    case Element:
    case Pointer:
    case Branch:
    case Control:
      break;
  }
  return std::nullopt;
}

WeighedCause cause_of(const Node& node) {
  const auto pages = static_cast<double>(node.operands.size());
  if (node.as<operation::Apply>()) return cause_of_instruction(node);
  if (node.as<operation::LookUp>()) return {{Cause::Table, 16.0 * node.operand_width(0)}};
  if (node.as<operation::Load>()) return {{Cause::IndexedLoad, kRefreshCmuxes * pages}};
  if (node.as<operation::Store>()) return {{Cause::IndexedStore, 4 * kRefreshCmuxes * pages}};
  if (node.as<operation::SelectPage>()) return {{Cause::ArraySelection, kRefreshCmuxes}};
  return std::nullopt;
}

/// One core's seconds on a line.
struct Spending {
  double all = 0, on_fresh = 0, on_stored = 0, on_chain = 0;
};

void add_spending(const Stage::Round& round, std::map<uint32_t, Spending>& lines) {
  const Plan& plan = round.plan;
  const std::vector<uint32_t>& refreshes = round.dependencies.refreshes;
  const bool has_chain = static_cast<size_t>(std::ranges::count(refreshes, 1)) >= kShortestChain;
  std::vector<bool> is_page(plan.slots.size());
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    const double seconds = time_of(plan, step);
    Spending& line = lines[step.line];
    line.all += seconds;
    if (step.is<step::Page>()) is_page[step.result] = true;
    if (step.is<step::Expand>()) line.on_fresh += seconds;
    if (!step.rotates()) continue;
    if (const Turned digit = plan.operands_of(step)[0]; !digit.is_plain && is_page[digit.index]) {
      line.on_stored += seconds;
    } else if (has_chain && refreshes[round.dependencies.steps[index].generation] == 1) {
      line.on_chain += seconds;
    }
  }
}

}  // namespace

LineCauses operations_of(const Graph& graph) {
  LineCauses lines;
  for (const Node& node : graph.nodes()) {
    if (const WeighedCause cause = cause_of(node)) lines[node.line][cause->first] += cause->second;
  }
  return lines;
}

void add_causes(const Stage& stage, const LineCauses& operations, const Report& cost, LineCauses& seconds) {
  std::map<uint32_t, Spending> spent;
  for (const Stage::Round& round : stage.rounds()) add_spending(round, spent);
  for (const auto& [line, spending] : spent) {
    const double scale = cost.lines.at(line).seconds / spending.all;
    std::map<Cause, double>& causes = seconds[line];
    causes[Cause::FreshInput] += scale * spending.on_fresh;
    causes[Cause::StoredState] += scale * spending.on_stored;
    Cause operation = Cause::Logic;
    if (const auto found = operations.find(line); found != operations.end())
      operation =
          std::ranges::max_element(found->second, {}, [](const auto& entry) { return entry.second; })->first;
    // A quotient is a chain in itself, and is better named as what it is.
    causes[operation == Cause::Quotient ? operation : Cause::Chain] += scale * spending.on_chain;
    causes[operation] += scale * (spending.all - spending.on_fresh - spending.on_stored - spending.on_chain);
  }
}

}  // namespace lutra::vm
