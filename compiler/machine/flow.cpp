#include "compiler/machine/flow.h"

#include <algorithm>
#include <functional>

#include "compiler/machine/algebra.h"
#include "compiler/machine/idioms.h"

namespace lutra::compiler {
namespace {

/// The function's own parameters stay.
void remove_parameters(Function& function, const std::function<bool(Value)>& is_removed) {
  for (const uint32_t block : function.order) {
    for (Edge& edge : function.blocks[block].edges) {
      const Values& parameters = function.blocks[edge.block].parameters;
      for (size_t k = parameters.size(); k-- > 0;) {
        if (is_removed(parameters[k])) edge.arguments.erase(edge.arguments.begin() + k);
      }
    }
  }
  for (const uint32_t block : function.order) {
    if (block != 0) std::erase_if(function.blocks[block].parameters, is_removed);
  }
}

/// For each register that is a block's parameter, all that it is given.
std::vector<Values> arguments_by_parameter(const Function& function) {
  std::vector<Values> arguments(function.register_count);
  for (const uint32_t block : function.order) {
    for (const Edge& edge : function.blocks[block].edges) {
      const Values& parameters = function.blocks[edge.block].parameters;
      for (size_t k = 0; k < parameters.size(); ++k)
        arguments[parameters[k].bits].push_back(edge.arguments[k]);
    }
  }
  return arguments;
}

void remove_trivial_parameters(Function& function) {
  const std::vector<Values> arguments = arguments_by_parameter(function);
  Values replacements(function.register_count);
  for (const uint32_t block : reverse_post_order(function)) {
    for (const Value parameter : function.blocks[block].parameters) {
      std::set<Value> given;
      for (Value argument : arguments[parameter.bits]) {
        while (argument.is_register() && replacements[argument.bits]) argument = replacements[argument.bits];
        if (argument != parameter) given.insert(argument);
      }
      if (given.size() == 1) replacements[parameter.bits] = *given.begin();
    }
  }
  remove_parameters(function,
                    [&](Value parameter) { return static_cast<bool>(replacements[parameter.bits]); });
  substitute(function, replacements);
}

/// Whether it has no code, and only its own exit reads its parameters.
bool can_be_skipped(Block& block, const Terms& terms) {
  if (!block.code.empty() || block.edges.empty() || block.bound) return false;
  return std::ranges::all_of(block.parameters, [&](Value parameter) {
    uint32_t uses = 0;
    block.each_exit_operand([&](Value value) { uses += value == parameter; });
    return uses == terms.uses_of(parameter);
  });
}

/// Lets edges skip such a block, if its exit is known from their arguments. So the two tests of
/// `while (a && b)` become two branches, and not one on their merged flag.
void skip_empty_blocks(Function& function) {
  const Terms terms(function);
  const std::vector<uint32_t> ranks = ranks_of(function);
  std::vector<bool> is_empty(function.blocks.size());
  for (const uint32_t block : function.order) is_empty[block] = can_be_skipped(function.blocks[block], terms);
  const auto way_through = [&](const Edge& edge) -> std::optional<Edge> {
    if (!is_empty[edge.block]) return std::nullopt;
    const Block& block = function.blocks[edge.block];
    Block passed = block;
    passed.each_exit_operand([&](Value& value) {
      const auto found = std::ranges::find(block.parameters, value);
      if (found != block.parameters.end()) value = edge.arguments[found - block.parameters.begin()];
    });
    const auto is_taken = passed.edges.size() == 1 ? true : decide(passed.condition);
    if (!is_taken) return std::nullopt;
    // A jump back marks the end of its loop.
    const Edge& onward = passed.edges[*is_taken ? 0 : 1];
    return ranks[onward.block] > ranks[edge.block] ? std::optional(onward) : std::nullopt;
  };
  // From the end, so that a chain of such blocks is skipped at once.
  for (size_t rank = function.order.size(); rank-- > 0;) {
    for (Edge& edge : function.blocks[function.order[rank]].edges) {
      if (ranks[edge.block] <= rank) continue;
      if (auto onward = way_through(edge)) edge = std::move(*onward);
    }
  }
}

void join_neighbours(Function& function) {
  const auto predecessors = predecessors_of(function);
  std::vector<uint32_t> order;
  for (const uint32_t number : function.order) {
    Block& block = function.blocks[number];
    Block* last = order.empty() ? nullptr : &function.blocks[order.back()];
    if (last == nullptr || last->edges.size() != 1 || last->edges[0].block != number ||
        predecessors[number].size() != 1 || !block.parameters.empty()) {
      order.push_back(number);
      continue;
    }
    std::ranges::move(block.code, std::back_inserter(last->code));
    last->edges = std::move(block.edges);
    last->condition = block.condition;
    last->returned = std::move(block.returned);
    if (block.exit_place.line != 0) last->exit_place = block.exit_place;
  }
  function.order = std::move(order);
}

void select_idioms(Function& function) {
  const Terms terms(function);
  const auto predecessors = predecessors_of(function);
  const std::vector<uint32_t> ranks = ranks_of(function);
  for (const uint32_t number : function.order) {
    Block& block = function.blocks[number];
    if (block.edges.size() != 2) continue;
    std::vector<Edge> ends = block.edges;
    std::vector<Instruction> hoisted;
    for (Edge& end : ends) {
      const Block& arm = function.blocks[end.block];
      const auto is_harmless = [](const Instruction& step) { return step.is_pure() || step.is_note(); };
      if (predecessors[end.block].size() != 1 || !arm.parameters.empty() || arm.edges.size() != 1 ||
          !std::ranges::all_of(arm.code, is_harmless))
        continue;
      std::ranges::copy_if(arm.code, std::back_inserter(hoisted), &Instruction::is_pure);
      end = arm.edges[0];
    }
    if (ends[0].block != ends[1].block || ranks[ends[0].block] <= ranks[number] || hoisted.size() > 2)
      continue;
    // With two choices to make, the branch shares one comparison between them.
    const auto [yes, no] = std::ranges::mismatch(ends[0].arguments, ends[1].arguments);
    if (yes != ends[0].arguments.end()) {
      if (!std::equal(yes + 1, ends[0].arguments.end(), no + 1) ||
          !idiom_of_choice(terms, block.condition, *yes, *no))
        continue;
      const auto [op, a, b] = block.condition;
      const Value flag = function.new_register(8), chosen = function.new_register(yes->width);
      hoisted.push_back({.op = op, .results = {flag}, .operands = {a, b}, .place = block.exit_place});
      hoisted.push_back(
          {.op = Op::Csel, .results = {chosen}, .operands = {flag, *yes, *no}, .place = block.exit_place});
      *yes = chosen;
    } else if (block.edges[0].block != block.edges[1].block) {
      continue;
    }
    std::ranges::move(hoisted, std::back_inserter(block.code));
    block.edges = {ends[0]};
  }
}

}  // namespace

void remove_unreachable(Function& function) {
  std::vector<bool> is_reached(function.blocks.size());
  for (const uint32_t block : reverse_post_order(function)) is_reached[block] = true;
  std::erase_if(function.order, [&](uint32_t block) { return !is_reached[block]; });
}

void tidy_flow(Function& function) {
  for (const auto step : {skip_empty_blocks, remove_trivial_parameters, join_neighbours, select_idioms}) {
    remove_unreachable(function);
    step(function);
  }
  remove_unreachable(function);
}

void remove_dead_code(Function& function) {
  std::vector<Values> needs = arguments_by_parameter(function);
  Values pending;
  for (const uint32_t number : function.order) {
    const Block& block = function.blocks[number];
    for (const Instruction& instruction : block.code) {
      Values& list = instruction.is_pure() ? needs[instruction.results[0].bits] : pending;
      list.insert(list.end(), instruction.operands.begin(), instruction.operands.end());
    }
    if (block.edges.size() == 2) pending.insert(pending.end(), {block.condition.a, block.condition.b});
    pending.insert(pending.end(), block.returned.begin(), block.returned.end());
  }
  std::vector<bool> is_needed(function.register_count);
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (!value.is_register() || is_needed[value.bits]) continue;
    is_needed[value.bits] = true;
    pending.insert(pending.end(), needs[value.bits].begin(), needs[value.bits].end());
  }
  remove_parameters(function, [&](Value parameter) { return !is_needed[parameter.bits]; });
  for (const uint32_t block : function.order) {
    std::erase_if(function.blocks[block].code, [&](const Instruction& instruction) {
      return instruction.is_pure() && !is_needed[instruction.results[0].bits];
    });
  }
}

}  // namespace lutra::compiler
