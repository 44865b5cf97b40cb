#include "vm/optimise/emitter.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "vm/overloaded.h"

namespace lutra::vm {
namespace {

/// A selector takes 240 KiB. One that has lain unused while this many others were made is made again.
constexpr uint64_t kFreshLifetime = 1024, kRefreshedLifetime = 2048;

}  // namespace

Emitter::Emitter(Circuit& circuit, const Demand& demand, Plan& plan, std::span<const Turned> roots,
                 std::span<const uint32_t> selectors, const TableLowering* tables, Timing timing)
    : circuit_(circuit),
      diagrams_(circuit.diagrams),
      demand_(demand),
      plan_(plan),
      leaves_(circuit.leaves.size()),
      inputs_(circuit.leaves.size()),
      seen_by_(demand.uses.size(), kNoSlot),
      plains_(circuit.plains.size(), kNoSlot),
      selectors_(demand.uses.size(), kNoSlot),
      last_uses_(demand.uses.size()) {
  for (uint32_t index = 0; index < circuit.cuts.size(); ++index) {
    const Circuit::Cut& cut = circuit.cuts[index];
    if (cut.fresh()) fresh_bytes_[{cut.fresh()->source, cut.fresh()->byte}].push_back(index);
    if (const auto* const carried = std::get_if<Circuit::Cut::Carried>(&cut.origin))
      selectors_[2 * index] = carried->slot;
  }
  plan.forms = circuit.forms;
  std::vector<bool> reached(circuit.leaves.size());
  std::vector<uint32_t> todo;
  for (const Turned root : roots) {
    if (!root.is_plain) todo.push_back(root.index);
  }
  for (const uint32_t selector : selectors) find_digits(diagrams_.literal(selector, 0), kNoSlot - 1, todo);
  while (!todo.empty()) {
    const uint32_t leaf = todo.back();
    todo.pop_back();
    if (reached[leaf]) continue;
    reached[leaf] = true;
    find_inputs(leaf);
    todo.insert(todo.end(), inputs_[leaf].begin(), inputs_[leaf].end());
  }
  if (tables) tables_ = tables->emitter(reached, plan, [this](Turned leaf) { return operand(leaf); });
  for (const uint32_t leaf : in_order(reached, timing)) {
    // A page of an input is as good in the file until something reads it.
    if (!std::holds_alternative<Circuit::Leaf::Input>(circuit.leaves[leaf].operation)) emit_with_inputs(leaf);
  }
  for (const uint32_t selector : selectors) {
    const Circuit::Cut& cut = circuit.cuts[demand.homes[selector] / 2];
    line_ = cut.line;
    emit_selector(selector);
  }
}

void Emitter::find_inputs(uint32_t leaf) {
  const Circuit::Leaf& made = circuit_.leaves[leaf];
  for (const Turned operand : made.operands) {
    if (!operand.is_plain) inputs_[leaf].push_back(operand.index);
  }
  for (const Edge function : made.functions()) find_digits(function, leaf, inputs_[leaf]);
}

void Emitter::find_digits(Edge edge, uint32_t leaf, std::vector<uint32_t>& inputs) {
  for (const Edge node : diagrams_.nodes_of(edge)) {
    const uint32_t selector = demand_.homes[diagrams_.selector(node)];
    if (std::exchange(seen_by_[selector], leaf) == leaf) continue;
    const Circuit::Cut& cut = circuit_.cuts[selector / 2];
    if (!cut.real) {
      find_digits(cut.definitions[selector % 2], leaf, inputs);
    } else if (cut.is_computed() && !cut.digit.is_plain) {
      inputs.push_back(cut.digit.index);
    }
  }
}

std::vector<uint32_t> Emitter::in_order(const std::vector<bool>& reached, Timing timing) const {
  std::vector<uint32_t> leaves;
  for (uint32_t leaf = 0; leaf < reached.size(); ++leaf) {
    if (reached[leaf]) leaves.push_back(leaf);
  }
  if (timing == Timing::AsWritten) return leaves;
  std::vector<uint32_t> refreshes_after(reached.size());  // On the longest way to a root.
  for (const uint32_t leaf : leaves | std::views::reverse) {
    auto operands = std::ranges::count(circuit_.leaves[leaf].operands, false, &Turned::is_plain);
    for (const uint32_t input : inputs_[leaf])
      refreshes_after[input] = std::max(refreshes_after[input], refreshes_after[leaf] + (operands-- <= 0));
  }
  std::ranges::stable_sort(leaves, std::greater<>(), [&](uint32_t leaf) { return refreshes_after[leaf]; });
  return leaves;
}

void Emitter::emit_with_inputs(uint32_t leaf) {
  for (std::vector<uint32_t> stack = {leaf}; !stack.empty();) {
    const uint32_t top = stack.back();
    if (!inputs_[top].empty()) {
      const std::vector<uint32_t> inputs = std::exchange(inputs_[top], {});
      stack.insert(stack.end(), inputs.rbegin(), inputs.rend());
      continue;
    }
    if (!leaves_[top]) leaves_[top] = emit_leaf(circuit_.leaves[top]);
    stack.pop_back();
  }
}

Turned Emitter::operand(Turned leaf) {
  if (!leaf.is_plain) {
    if (!leaves_[leaf.index]) emit_with_inputs(leaf.index);
    return turned(*leaves_[leaf.index], leaf.turn);
  }
  if (plains_[leaf.index] == kNoSlot) {
    plains_[leaf.index] = plan_.plains.size();
    plan_.plains.push_back(circuit_.plains[leaf.index]);
  }
  return {plains_[leaf.index], leaf.turn, true};
}

std::optional<uint32_t> Emitter::slot_of(uint32_t selector) const {
  const uint32_t slot = selectors_[demand_.homes[selector]];
  return slot == kNoSlot ? std::nullopt : std::optional(slot);
}

Turned Emitter::emit_leaf(const Circuit::Leaf& leaf) {
  using Leaf = Circuit::Leaf;
  std::vector<Turned> operands;
  operands.reserve(leaf.operands.size());
  for (const Turned given : leaf.operands) operands.push_back(operand(given));
  line_ = leaf.line;
  return std::visit(
      Overloaded{[&](Leaf::Input input) { return emit_step(step::Page{input.source, input.byte}, {}); },
                 [&](Leaf::Carried carried) { return Turned{carried.slot}; },
                 [&](Leaf::Branch branch) { return emit_branch(branch.condition, operands[1], operands[0]); },
                 [&](Leaf::Digit digit) { return emit_digit(digit.low, digit.high); },
                 [&](Leaf::Add) { return emit_step(step::Add{}, operands); },
                 [&](Leaf::Trace trace) { return emit_step(step::Trace{trace.keep}, operands); },
                 [&](Leaf::Weigh weigh) { return emit_step(weigh, {}); },
                 [&](Leaf::Gate gate) { return tables_->emit_gate(gate.number), Turned{}; },
                 [&](Leaf::Exit exit) { return tables_->exit(exit.number); }},
      leaf.operation);
}

Turned Emitter::emit_branch(Edge edge, Turned one, Turned zero) {
  if (edge & 1) edge ^= 1, std::swap(one, zero);
  if (edge == kFalse) return zero;
  if (!diagrams_.is_composite(edge)) return emit_choice(diagrams_.selector(edge), one, zero);

  if (zero.turn != 0)
    return turned(emit_branch(edge, turned(one, -zero.turn), turned(zero, -zero.turn)), zero.turn);

  Values own;
  const bool shared = one.is_plain && zero.is_plain;
  const int turn = shared && one.index < zero.index ? one.turn : 0;
  if (shared && one.index < zero.index)
    edge ^= 1, zero = turned(std::exchange(one, turned(zero, -turn)), -turn);
  Values& values = shared ? between_plains_[{key_of(one), key_of(zero)}] : own;
  values[kFalse] = zero, values[kTrue] = one;

  // A node whose inverse is evaluated too follows from it by an addition: the two sum to one + zero.
  std::vector<Edge> missing;
  Values wanted;
  for (std::vector<Edge> todo = {edge}; !todo.empty();) {
    const Edge next = todo.back();
    todo.pop_back();
    if (values.contains(next) || !wanted.try_emplace(next).second) continue;
    missing.push_back(next);
    if (values.contains(inverse(next)) || wanted.contains(inverse(next))) continue;
    todo.insert(todo.end(), {diagrams_.low(next), diagrams_.high(next)});
  }
  // Level by level, so that a selector is used while it is in the cache.
  std::ranges::stable_sort(missing, {}, [&](Edge node) { return diagrams_.level(node); });
  for (const Edge node : missing) {
    Turned value;
    if (const Turned* const other = values.find(inverse(node)); other == nullptr) {
      value = emit_choice(diagrams_.selector(node), *values.find(diagrams_.high(node)),
                          *values.find(diagrams_.low(node)));
    } else if (one == negated(zero)) {
      value = negated(*other);
    } else {
      value = emit_step(step::Add{}, std::array{one, zero, negated(*other)});
    }
    values[node] = value;
  }
  return turned(*values.find(edge), turn);
}

/// Bits of one sum hang on the same carries, so one diagram for both is small and shares its nodes with the
/// other digits'. Unrelated bits go one after the other: the high bit chooses the sign of the low one's
/// digit.
Turned Emitter::emit_digit(Edge low, Edge high) {
  FlatMap<bool> pairs;
  if (is_joint_small(low, high, diagrams_.nodes_of(high).size() * 2 / 3, pairs)) return emit_joint(low, high);
  const Turned size = emit_joint(low, kFalse);
  return emit_branch(high, negated(size), size);
}

/// The two bits' cofactors at the highest level of either, or nothing if one function decides both.
std::optional<Emitter::Split> Emitter::split(Edge low, Edge high) const {
  if (is_constant(low) || is_constant(high) || (low | 1) == (high | 1)) return std::nullopt;
  const Edge top = diagrams_.level(low) > diagrams_.level(high) ? low : high;
  Split sides{diagrams_.selector(top), {low, low}, {high, high}};
  if (diagrams_.level(low) == diagrams_.level(top)) sides.low = {diagrams_.low(low), diagrams_.high(low)};
  if (diagrams_.level(high) == diagrams_.level(top)) sides.high = {diagrams_.low(high), diagrams_.high(high)};
  return sides;
}

bool Emitter::is_joint_small(Edge low, Edge high, size_t most, FlatMap<bool>& pairs) const {
  const std::optional<Split> sides = split(low, high);
  if (!sides || joints_.contains(key_of_digit(low, high)) ||
      !pairs.try_emplace(key_of_digit(low, high)).second)
    return true;
  return pairs.size() <= most && is_joint_small(sides->low[0], sides->high[0], most, pairs) &&
         is_joint_small(sides->low[1], sides->high[1], most, pairs);
}

Turned Emitter::emit_joint(Edge low, Edge high) {
  if (high & 1) return negated(emit_joint(low, inverse(high)));
  const std::optional<Split> sides = split(low, high);
  if (!sides) {
    const Edge decider = is_constant(high) ? low & ~1U : high;
    const auto digit_if = [&](bool set) {
      return operand(circuit_.constant_digit(high != kFalse && set, (low & 1) != (!is_constant(low) && set)));
    };
    return emit_branch(decider, digit_if(true), digit_if(false));
  }
  if (const Turned* const known = joints_.find(key_of_digit(low, high))) return *known;
  const Turned zero = emit_joint(sides->low[0], sides->high[0]);
  const Turned value = emit_choice(sides->selector, emit_joint(sides->low[1], sides->high[1]), zero);
  return joints_[key_of_digit(low, high)] = value;
}

Turned Emitter::emit_choice(uint32_t selector, Turned one, Turned zero) {
  const Circuit::Cut& cut = circuit_.cuts[selector / 2];
  if (one == zero) return zero;
  if (!cut.real) return emit_branch(cut.definitions[selector % 2], one, zero);
  return emit_step(step::Cmux{}, std::array{Turned{emit_selector(selector)}, zero, one});
}

uint32_t Emitter::emit_selector(uint32_t selector) {
  selector = demand_.homes[selector];
  const Circuit::Cut& cut = circuit_.cuts[selector / 2];
  const uint64_t idle = selectors_made_ - std::exchange(last_uses_[selector], selectors_made_);
  if (std::holds_alternative<Circuit::Cut::Carried>(cut.origin)) return selectors_[selector];
  if (selectors_[selector] != kNoSlot && idle <= (cut.fresh() ? kFreshLifetime : kRefreshedLifetime)) {
    return selectors_[selector];
  }

  std::array<uint32_t, 8> made = {selector & ~1U, selector | 1};  // By their bit of `bits`.
  uint8_t bits = 0;
  Operation operation;
  std::vector<Turned> operands;
  if (cut.fresh()) {
    for (const uint32_t index : fresh_bytes_.at({cut.fresh()->source, cut.fresh()->byte})) {
      for (const unsigned half : {0, 1}) {
        const unsigned bit = 2 * circuit_.cuts[index].fresh()->digit + half;
        made[bit] = 2 * index + half;
        bits |= (demand_.uses[made[bit]] > 0) << bit;
      }
    }
    operation = step::Expand{cut.fresh()->source, cut.fresh()->byte, bits};
  } else {
    bits = (demand_.uses[made[0]] > 0) | (demand_.uses[made[1]] > 0) << 1;
    operation = step::Refresh{bits, static_cast<float>(circuit_.noise(cut.digit) * circuit_.unit())};
  }
  const uint32_t user = line_;
  repeated_refreshes_ += cut.is_computed() && selectors_[selector] != kNoSlot;
  if (cut.is_computed()) operands = {operand(cut.digit)};
  line_ = cut.is_computed() ? cut.line : user;
  uint32_t slot = emit_step(operation, operands).index;
  line_ = user;
  selectors_made_ += std::popcount(bits);
  for (unsigned bit = 0; bit < made.size(); ++bit) {
    if (bits >> bit & 1) selectors_[made[bit]] = slot++, last_uses_[made[bit]] = selectors_made_;
  }
  return selectors_[selector];
}

Turned Emitter::emit_step(const Operation& operation, std::span<const Turned> operands) {
  circuit_.effort.spend();
  return plan_.add(operation, operands, line_);
}

}  // namespace lutra::vm
