#include "vm/plan/rounds.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "runtime/table_backend.h"

namespace lutra::vm {
namespace {

/// Parts with odd numbers are batched.
class RoundSplitter {
 public:
  explicit RoundSplitter(const Plan& plan) : plan_(plan), parts_(plan.steps.size()) { place_batches(); }

  bool has_batches() const { return last_part_ > 0; }

  std::vector<Plan> split() {
    place_other_steps();
    std::vector<std::vector<uint32_t>> steps(last_part_ + 1);
    for (uint32_t step = 0; step < parts_.size(); ++step) steps[parts_[step]].push_back(step);
    live_.resize(plan_.imports);
    std::iota(live_.begin(), live_.end(), 0);
    new_slots_.resize(plan_.slots.size());
    std::vector<Plan> plans;
    for (uint32_t part = 0; part <= last_part_; ++part) {
      if (!steps[part].empty() || part == last_part_) plans.push_back(plan_of(part, steps[part]));
    }
    return plans;
  }

 private:
  template <class Visit>
  void for_each_slot(std::span<const Turned> operands, const Visit& visit) const {
    for (const Turned operand : operands) {
      if (!operand.is_plain) visit(operand.index);
    }
  }

  void place_batches() {
    std::vector<uint32_t> rounds(plan_.slots.size());
    for (uint32_t index = 0; index < parts_.size(); ++index) {
      const Step& step = plan_.steps[index];
      uint32_t round = 0;
      for_each_slot(plan_.operands_of(step), [&](uint32_t slot) { round = std::max(round, rounds[slot]); });
      const auto* table = step.as<step::Table>();
      if (table && plan_.catalogue[table->backend].limits().batch > 1) parts_[index] = 2 * round++ + 1;
      std::fill_n(rounds.begin() + step.result, step.result_count, round);
      last_part_ = std::max(last_part_, 2 * round);
    }
  }

  void place_other_steps() {
    std::vector<uint32_t> due(plan_.slots.size(), last_part_);
    last_reads_.resize(plan_.slots.size());
    for (const uint32_t slot : plan_.exports) last_reads_[slot] = last_part_;
    for_each_slot(plan_.pages, [&](uint32_t slot) { last_reads_[slot] = last_part_; });
    for (uint32_t index = parts_.size(); index-- > 0;) {
      const Step& step = plan_.steps[index];
      uint32_t& part = parts_[index];
      if (part == 0) part = std::ranges::min(std::span(due).subspan(step.result, step.result_count));
      for_each_slot(plan_.operands_of(step), [&](uint32_t slot) {
        due[slot] = std::min(due[slot], part & ~1U);
        last_reads_[slot] = std::max(last_reads_[slot], part);
      });
    }
  }

  std::vector<Turned> translated(std::span<const Turned> operands, Plan& part) {
    std::vector<Turned> result(operands.begin(), operands.end());
    for (Turned& operand : result) {
      if (!operand.is_plain) {
        operand.index = new_slots_[operand.index];
        continue;
      }
      const auto [found, is_new] = new_plains_.try_emplace(operand.index, part.plains.size());
      if (is_new) part.plains.push_back(plan_.plains[operand.index]);
      operand.index = found->second;
    }
    return result;
  }

  void copy_step(Step step, Plan& part) {
    const std::vector<Turned> operands = translated(plan_.operands_of(step), part);
    const auto renumber = [&](uint32_t& table) {
      const auto [found, is_new] = new_tables_.try_emplace(table, part.tables.size());
      if (is_new) part.tables.push_back(plan_.tables[table]);
      table = found->second;
    };
    if (auto* enter = std::get_if<step::Enter>(&step.operation)) renumber(enter->table);
    if (auto* table = std::get_if<step::Table>(&step.operation)) renumber(table->table);
    const uint32_t first = part.add(step.operation, operands, step.line).index;
    for (uint32_t result = 0; result < step.result_count; ++result)
      new_slots_[live_.emplace_back(step.result + result)] = first + result;
  }

  Plan plan_of(uint32_t number, const std::vector<uint32_t>& steps) {
    Plan part{.forms = plan_.forms,
              .imports = static_cast<uint32_t>(live_.size()),
              .catalogue = plan_.catalogue,
              .batched = number % 2 == 1};
    new_plains_.clear();
    new_tables_.clear();
    for (const uint32_t slot : live_) {
      new_slots_[slot] = part.slots.size();
      part.slots.push_back(plan_.slots[slot]);
    }
    for (const uint32_t step : steps) copy_step(plan_.steps[step], part);
    std::erase_if(live_, [&](uint32_t slot) { return last_reads_[slot] <= number; });
    if (number == last_part_) {
      live_ = plan_.exports;
      part.pages = translated(plan_.pages, part);
      part.page_noise = plan_.page_noise;
      part.nodes = plan_.nodes;
    }
    for (const uint32_t slot : live_) part.exports.push_back(new_slots_[slot]);
    return part;
  }

  const Plan& plan_;
  std::vector<uint32_t> parts_;       ///< By step.
  std::vector<uint32_t> last_reads_;  ///< By slot, the last part that needs it.
  uint32_t last_part_ = 0;
  std::vector<uint32_t> live_, new_slots_;
  std::unordered_map<uint32_t, uint32_t> new_plains_, new_tables_;
};

}  // namespace

std::vector<Plan> split_into_rounds(Plan plan) {
  if (!plan.tables.empty()) {
    if (RoundSplitter splitter(plan); splitter.has_batches()) return splitter.split();
  }
  std::vector<Plan> whole;
  whole.push_back(std::move(plan));
  return whole;
}

}  // namespace lutra::vm
