#include "vm/trace/liveness.h"

#include <algorithm>
#include <utility>

#include "vm/trace/order.h"

namespace lutra::vm {

void Liveness::index_code() {
  const std::vector<isa::Instruction>& code = object_.code;
  readers_.resize(object_.register_count());
  edges_.resize(object_.register_count());
  jumpers_.resize(code.size() + 1);
  seen_.resize(code.size());
  for (uint32_t at = 0; at < code.size(); ++at) {
    const isa::Op op = code[at].op;
    if (isa::is_branch(op) || op == isa::Op::Call) jumpers_[code[at].target].push_back(at);
    // What `save` keeps is live only if it is so after the call, and `print` is nothing in a run.
    if (op == isa::Op::Save || op == isa::Op::Print) continue;
    for (const isa::Operand& source : code[at].sources) {
      if (source.is_register()) readers_[source.register_index()].push_back(at);
    }
  }
}

/// Searches back from the readers. It goes past a call as if that wrote nothing, and never back through a
/// `ret`: what the callers need is asked of them.
std::vector<uint32_t> Liveness::find_edges(uint32_t reg) {
  const std::vector<isa::Instruction>& code = object_.code;
  std::vector<uint32_t> live;
  const auto add = [&](uint32_t at) {
    if (std::exchange(seen_[at], reg + 1) != reg + 1) live.push_back(at);
  };
  std::ranges::for_each(readers_[reg], add);
  for (size_t done = 0; done < live.size();) {
    const uint32_t at = live[done++];
    std::ranges::for_each(jumpers_[at], add);
    if (at == 0) continue;
    const isa::Instruction& before = code[at - 1];
    const bool writes = before.destination.is_register() && before.destination.register_index() == reg;
    if (falls_through(before.op) && !writes) add(at - 1);
  }
  std::ranges::sort(live);
  std::vector<uint32_t> edges;
  for (const uint32_t at : live) {
    if (edges.empty() || edges.back() != at) edges.insert(edges.end(), {at, at});
    ++edges.back();
  }
  return edges;
}

bool Liveness::is_read_from(uint32_t reg, uint32_t instruction) {
  if (edges_.empty()) index_code();
  std::optional<std::vector<uint32_t>>& edges = edges_[reg];
  if (!edges) edges = find_edges(reg);
  return (std::ranges::upper_bound(*edges, instruction) - edges->begin()) % 2 == 1;
}

bool Liveness::is_live(uint32_t reg, uint32_t next, std::span<const uint32_t> calls) {
  return is_read_from(reg, next) ||
         std::ranges::any_of(calls, [&](uint32_t call) { return is_read_from(reg, call + 1); });
}

}  // namespace lutra::vm
