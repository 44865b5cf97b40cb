#include "vm/plan/dependencies.h"

#include <algorithm>

#include "runtime/crossing.h"

namespace lutra::vm {
namespace {

size_t peak_bytes_of(const Plan& plan, std::vector<uint32_t> reads) {
  // Every limb is about as large as an LWE ciphertext under the ring key.
  constexpr std::array kSizes = {sizeof(runtime::lhe::Leaf), sizeof(runtime::lhe::Selector),
                                 runtime::kRingLweWords * sizeof(double)};
  const auto size_of = [&](uint32_t slot) { return kSizes[static_cast<size_t>(plan.slots[slot])]; };
  size_t bytes = 0;
  for (uint32_t slot = 0; slot < plan.imports; ++slot) bytes += size_of(slot);
  size_t peak = bytes;
  for (const Step& step : plan.steps) {
    for (uint32_t result = 0; result < step.result_count; ++result) bytes += size_of(step.result + result);
    peak = std::max(peak, bytes);
    for (const Turned operand : plan.operands_of(step)) {
      if (!operand.is_plain && --reads[operand.index] == 0) bytes -= size_of(operand.index);
    }
  }
  return peak;
}

}  // namespace

Dependencies::Dependencies(const Plan& plan)
    : steps(plan.steps.size() + 1), reads(plan.slots.size()), refreshes(1) {
  std::vector<uint32_t> makers(plan.slots.size());
  const auto for_each_maker = [&](uint32_t step, const auto& visit) {
    for (const Turned operand : plan.operands_of(plan.steps[step])) {
      if (!operand.is_plain && operand.index >= plan.imports) visit(makers[operand.index]);
    }
  };
  for (uint32_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    Entry& entry = steps[index];
    std::fill_n(makers.begin() + step.result, step.result_count, index);
    for_each_maker(index, [&](uint32_t maker) {
      ++entry.inputs, ++steps[maker].first_user;
      entry.generation = std::max(entry.generation, steps[maker].generation);
    });
    if (step.rotates()) {
      refreshes.resize(std::max<size_t>(refreshes.size(), ++entry.generation + 1));
      ++refreshes[entry.generation];
    }
    steps[index + 1].selectors_before =
        entry.selectors_before + (step.makes_selectors() ? step.result_count : 0);
  }
  refreshes.push_back(0);

  // Each step's users are filled in from the end of its share.
  for (size_t index = 1; index < steps.size(); ++index)
    steps[index].first_user += steps[index - 1].first_user;
  users.resize(steps.back().first_user);
  for (uint32_t index = plan.steps.size(); index-- > 0;) {
    if (!plan.steps[index].rotates()) {
      steps[index].generation = refreshes.size() - 1;
      for (const uint32_t user : users_of(index)) {
        steps[index].generation = std::min(steps[index].generation, steps[user].generation);
      }
    }
    for_each_maker(index, [&](uint32_t maker) { users[--steps[maker].first_user] = index; });
  }

  std::fill_n(reads.begin(), plan.imports, 1);
  for (const uint32_t slot : plan.exports) ++reads[slot];
  for (const std::vector<Turned>* operands : {&plan.operands, &plan.pages}) {
    for (const Turned operand : *operands) {
      if (!operand.is_plain) ++reads[operand.index];
    }
  }
  peak_bytes = peak_bytes_of(plan, reads);
}

}  // namespace lutra::vm
