#include "vm/plan/clear.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/lhe/bundle.h"
#include "runtime/table_backend.h"

namespace lutra::vm {
namespace {

using runtime::lhe::kPageBytes;

Plain turn_plain(const Plain& polynomial, unsigned turn) {
  Plain out;
  const unsigned shift = turn % kDegree;
  const uint8_t sign = turn < kDegree ? 1 : 7;
  for (unsigned i = shift; i < kDegree; ++i) out[i] = polynomial[i - shift] * sign % 8;
  for (unsigned i = 0; i < shift; ++i) out[i] = polynomial[kDegree - shift + i] * (8 - sign) % 8;
  return out;
}

unsigned bits_of(uint8_t eighths) { return (eighths == 3 || eighths == 5) | (eighths > 4) << 1; }

unsigned bits_to_refresh(uint8_t eighths) {
  if (eighths % 2 == 0) throw std::logic_error("a refresh of a coefficient that holds no digit");
  return bits_of(eighths);
}

Plain page_at(const std::vector<uint8_t>& bytes, size_t byte) {
  Plain page;
  const size_t first = byte / kPageBytes * kPageBytes;
  for (unsigned i = 0; i < kDegree; ++i) {
    // Other records' bytes lie past the end.
    const size_t at = first + i % kPageBytes;
    const unsigned bits = (at < bytes.size() ? bytes[at] : 0x9d * at) >> i / kPageBytes * 2;
    page[i] = runtime::lhe::digit_eighths(bits >> 1 & 1, bits & 1);
  }
  return turn_plain(page, (2 * kDegree - byte % kPageBytes) % (2 * kDegree));
}

/// A limb's value is its first coefficient. It refuses what the backend would not take.
void look_up_limbs(const Plan& plan, const Step& step, std::vector<Plain>& slots) {
  const runtime::LimbTable& table = *plan.tables[step.table];
  const runtime::TableLimits limits = plan.catalogue[step.backend].limits();
  const auto require = [](bool holds) {
    if (!holds) throw std::logic_error("a table that its backend does not take");
  };
  require(table.input_bits() <= limits.input_bits && std::ranges::is_sorted(table.inputs, std::greater<>()));
  require(table.inputs.at(0) <= limits.limb_bits && (!limits.lone_tables || table.inputs.size() == 1));
  size_t index = 0;
  for (size_t place = table.inputs.size(); place-- > 0;) {
    const Plain& limb = slots[plan.operands_of(step)[place].index];
    require(limb[0] >> table.inputs[place] == 0 && limb[1] == static_cast<uint8_t>(step.backend));
    index = index << table.inputs[place] | limb[0];
  }
  for (uint32_t slot = step.result; const runtime::LimbTable::Output& output : table.outputs) {
    require(output.digit || (output.bits <= limits.limb_bits && !limits.lone_tables));
    const uint8_t entry = output.entries.at(index);
    slots[slot][0] = output.digit ? runtime::lhe::digit_eighths(entry >> 1, entry & 1) : entry;
    // This names a limb's backend, and stands for the junk beside a digit.
    std::fill(slots[slot].begin() + 1, slots[slot].end(), static_cast<uint8_t>(step.backend));
    ++slot;
  }
}

}  // namespace

std::vector<uint8_t> ClearExecutor::run(const Plan& plan, size_t bytes) {
  std::vector<Plain> slots = std::move(carried_);
  slots.resize(plan.slots.size());
  const auto read = [&](Operand operand) {
    return turn_plain((operand.is_plain ? plan.plains : slots).at(operand.index), operand.turn);
  };
  for (const Step& step : plan.steps) {
    const std::span<const Operand> operands = plan.operands_of(step);
    Plain& out = slots[step.result];
    const auto give_bits = [&](unsigned bits) {
      for (unsigned bit = 0, slot = step.result; bit < 8; ++bit) {
        if (step.detail >> bit & 1) slots[slot++][0] = bits >> bit & 1;
      }
    };
    switch (step.kind) {
      case Step::Kind::Input:
        out = page_at(sources_.at(step.source), step.byte);
        break;
      case Step::Kind::Expand:
        give_bits(sources_.at(step.source).at(step.byte));
        break;
      case Step::Kind::Cmux:
        out = read(operands[1 + slots[operands[0].index][0]]);
        break;
      case Step::Kind::Add:
        for (const Operand operand : operands) {
          std::ranges::transform(out, read(operand), out.begin(),
                                 [](uint8_t x, uint8_t y) { return (x + y) % 8; });
        }
        break;
      case Step::Kind::Trace: {
        const Plain whole = read(operands[0]);
        for (unsigned i = 0; i < kDegree; i += kDegree / step.detail) out[i] = whole[i];
        break;
      }
      case Step::Kind::Refresh:
        give_bits(bits_to_refresh(read(operands[0])[0]));
        break;
      case Step::Kind::Lift: {
        const unsigned bits = bits_to_refresh(read(operands[0])[0]);
        out[0] = bits >> 1, out[kDegree / 2] = bits & 1;
        break;
      }
      case Step::Kind::Block:
        for (unsigned bit = 0; bit < 8; ++bit)
          out[bit * runtime::lhe::kBlockBytes] = sources_.at(step.source).at(step.byte) >> bit & 1;
        break;
      case Step::Kind::Enter:
        for (size_t bit = 0; bit < operands.size(); ++bit) out[0] |= read(operands[bit])[0] << bit;
        out[1] = static_cast<uint8_t>(step.backend);
        break;
      case Step::Kind::Table:
        look_up_limbs(plan, step, slots);
    }
  }
  carried_.clear();
  for (const uint32_t slot : plan.exports) carried_.push_back(slots[slot]);
  std::vector<uint8_t> result(bytes);
  for (size_t page = 0; page < plan.pages.size(); ++page) {
    const Plain digits = read(plan.pages[page]);
    for (unsigned i = 0; i < kDegree; ++i) {
      const size_t byte = page * kPageBytes + i % kPageBytes;
      if (byte < bytes) result[byte] |= bits_of(digits[i]) << i / kPageBytes * 2;
    }
  }
  return result;
}

}  // namespace lutra::vm
