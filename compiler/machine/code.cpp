#include "compiler/machine/code.h"

#include <algorithm>

#include "isa/instructions.h"

namespace lutra::compiler {

Op unsigned_form_of(Op op) {
  using enum Op;
  constexpr std::pair<Op, Op> kForms[] = {{Slt, Lt},   {Slte, Lte}, {Sgt, Gt},   {Sgte, Gte}, {Smin, Min},
                                          {Smax, Max}, {Sdiv, Div}, {Smod, Mod}, {Sar, Shr}};
  for (const auto& [with_sign, without] : kForms) {
    if (op == with_sign) return without;
  }
  return op;
}

bool Instruction::is_pure() const { return isa::has_meaning(op) || op == Op::Advance; }

Data blank_data(std::string name, uint64_t bytes, unsigned unit) {
  bytes = std::max<uint64_t>(bytes, 1);
  while (bytes % unit != 0) unit /= 2;
  while (bytes / unit > isa::kMaxArrayLength) unit *= 2;
  const uint32_t length = (bytes + unit - 1) / unit;
  return {
      {std::move(name), *type_named("u" + std::to_string(8 * unit)), isa::Storage::Var, length > 1, length}};
}

std::vector<std::vector<uint32_t>> predecessors_of(const Function& function) {
  std::vector<std::vector<uint32_t>> predecessors(function.blocks.size());
  for (const uint32_t block : function.order) {
    for (const Edge& edge : function.blocks[block].edges) predecessors[edge.block].push_back(block);
  }
  return predecessors;
}

std::vector<uint32_t> reverse_post_order(const Function& function) {
  std::vector<uint32_t> finished;
  std::vector<bool> is_seen(function.blocks.size());
  std::vector<std::pair<uint32_t, size_t>> path = {{0, 0}};
  while (!path.empty()) {
    const uint32_t block = path.back().first;
    const std::vector<Edge>& edges = function.blocks[block].edges;
    if (path.back().second == edges.size()) {
      finished.push_back(block);
      path.pop_back();
    } else if (const uint32_t next = edges[path.back().second++].block; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

std::vector<uint32_t> ranks_of(const Function& function) {
  std::vector<uint32_t> ranks(function.blocks.size());
  for (uint32_t k = 0; k < function.order.size(); ++k) ranks[function.order[k]] = k;
  return ranks;
}

void substitute(Function& function, const Values& replacements) {
  for (const uint32_t block : function.order) {
    function.blocks[block].each_operand([&](Value& value) {
      while (value.is_register() && value.bits < replacements.size() && replacements[value.bits]) {
        value = replacements[value.bits];
      }
    });
  }
}

}  // namespace lutra::compiler
