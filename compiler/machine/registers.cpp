#include "compiler/machine/registers.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace lutra::compiler {
namespace {

class Allocator {
 public:
  explicit Allocator(Function& function)
      : function_(function), groups_(function.register_count), leaders_(function.register_count) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  Allocation run() {
    std::vector<std::set<uint32_t>> live = live_at_ends();
    for (const uint32_t block : function_.order)
      find_conflicts(function_.blocks[block], std::move(live[block]));
    // From the end, so that a loop's back edge is served before its entry.
    for (size_t rank = function_.order.size(); rank-- > 0;) {
      for (const Edge& edge : function_.blocks[function_.order[rank]].edges) {
        const Values& parameters = function_.blocks[edge.block].parameters;
        for (size_t k = 0; k < parameters.size(); ++k) {
          if (edge.arguments[k].is_register())
            try_to_join(leader_of(parameters[k].bits), leader_of(edge.arguments[k].bits));
        }
      }
    }
    return give_homes();
  }

 private:
  /// Registers that will share a home.
  struct Group {
    uint8_t width = 0;
    uint32_t block = 0;  ///< Where its first register is defined.
    std::string name;
    std::vector<uint32_t> conflicts;
    std::optional<uint32_t> home;
  };

  uint32_t leader_of(uint32_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }

  void define(const Values& values, uint32_t block) {
    for (const Value value : values) groups_[value.bits] = {value.width, block};
  }

  /// Walks back from each use to its definition.
  std::vector<std::set<uint32_t>> live_at_ends() {
    for (const uint32_t block : function_.order) {
      define(function_.blocks[block].parameters, block);
      for (const Instruction& instruction : function_.blocks[block].code) define(instruction.results, block);
    }
    const auto predecessors = predecessors_of(function_);
    std::vector<std::set<uint32_t>> live(function_.blocks.size());
    for (const uint32_t start : function_.order) {
      function_.blocks[start].each_operand([&](Value value) {
        if (!value.is_register()) return;
        for (std::vector pending = {start}; !pending.empty();) {
          const uint32_t block = pending.back();
          pending.pop_back();
          if (block == groups_[value.bits].block) continue;
          for (const uint32_t earlier : predecessors[block]) {
            if (live[earlier].insert(value.bits).second) pending.push_back(earlier);
          }
        }
      });
    }
    return live;
  }

  void find_conflicts(Block& block, std::set<uint32_t> live) {
    const auto read = [&](Value value) {
      if (value.is_register()) live.insert(value.bits);
    };
    const auto write = [&](const Values& values) {
      std::ranges::for_each(values, read);
      for (const Value value : values) {
        live.erase(value.bits);
        for (const uint32_t other : live) {
          if (groups_[other].width != value.width) continue;
          groups_[other].conflicts.push_back(value.bits);
          groups_[value.bits].conflicts.push_back(other);
        }
      }
    };
    block.each_exit_operand(read);
    for (auto step = block.code.rbegin(); step != block.code.rend(); ++step) {
      write(step->results);
      std::ranges::for_each(step->operands, read);
      if (step->is_note() && !step->operands.empty() && step->operands[0].is_register()) {
        const uint32_t named = step->operands[0].bits;
        if (groups_[named].name.empty() || &function_.blocks[groups_[named].block] == &block)
          groups_[named].name = step->text;
      }
    }
    write(block.parameters);
  }

  void try_to_join(uint32_t first, uint32_t second) {
    if (groups_[first].conflicts.size() < groups_[second].conflicts.size()) std::swap(first, second);
    Group &larger = groups_[first], &smaller = groups_[second];
    if (first == second ||
        std::ranges::any_of(smaller.conflicts, [&](uint32_t other) { return leader_of(other) == first; }))
      return;
    leaders_[second] = first;
    if (larger.name.empty()) larger.name = smaller.name;
    larger.conflicts.insert(larger.conflicts.end(), smaller.conflicts.begin(), smaller.conflicts.end());
  }

  Allocation give_homes() {
    Allocation allocation{.home_of = std::vector<uint32_t>(groups_.size())};
    std::map<std::pair<std::string, uint8_t>, std::vector<uint32_t>> pools;
    for (uint32_t member = 0; member < groups_.size(); ++member) {
      if (groups_[member].width == 0) continue;
      Group& group = groups_[leader_of(member)];
      if (!group.home) {
        std::set<std::optional<uint32_t>> taken;
        for (const uint32_t other : group.conflicts) taken.insert(groups_[leader_of(other)].home);
        std::vector<uint32_t>& pool = pools[{group.name, group.width}];
        auto vacant = std::ranges::find_if(pool, [&](uint32_t home) { return !taken.contains(home); });
        if (vacant == pool.end()) {
          vacant = pool.insert(pool.end(), allocation.homes.size());
          allocation.homes.push_back(
              {group.name.empty() ? "t" + std::to_string(group.width) : group.name, group.width});
        }
        group.home = *vacant;
      }
      allocation.home_of[member] = *group.home;
    }
    return allocation;
  }

  Function& function_;
  std::vector<Group> groups_;  ///< By leader.
  std::vector<uint32_t> leaders_;
};

}  // namespace

Allocation allocate_registers(Function& function) { return Allocator(function).run(); }

}  // namespace lutra::compiler
