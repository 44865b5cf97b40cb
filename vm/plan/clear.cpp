#include "vm/plan/clear.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/lhe/bundle.h"
#include "runtime/table_backend.h"

namespace lutra::vm {
namespace {

using runtime::lhe::kPageBytes;
using Message = ClearExecutor::Message;
using Sources = std::vector<std::vector<uint8_t>>;

constexpr unsigned kEighth = 1U << 13;

template <class Coefficients>
Message turned_message(const Coefficients& polynomial, unsigned turn, unsigned unit) {
  Message out;
  const unsigned shift = turn % kDegree;
  const unsigned factor = turn < kDegree ? unit : -unit;
  for (unsigned i = shift; i < kDegree; ++i) out[i] = polynomial[i - shift] * factor;
  for (unsigned i = 0; i < shift; ++i) out[i] = polynomial[kDegree - shift + i] * -factor;
  return out;
}

uint16_t digit_of(unsigned bits) { return runtime::lhe::digit_eighths(bits >> 1 & 1, bits & 1) * kEighth; }

unsigned bits_in_digit(uint16_t digit) {
  const unsigned quarter = digit / (2 * kEighth);
  return quarter ^ quarter >> 1;
}

unsigned bits_to_refresh(uint16_t digit) {
  // A load that is off its path, or has faulted, may read the empty part of a page. A refresh makes sound
  // selectors of that too, for bits that must not matter.
  if (digit == 0) return 1;
  if (static_cast<uint16_t>(digit % (2 * kEighth) - kEighth + kMostDigitOffset) > 2 * kMostDigitOffset)
    throw std::logic_error("a refresh of a coefficient that holds no digit");
  return bits_in_digit(digit);
}

Message page_at(const std::vector<uint8_t>& bytes, size_t byte) {
  Message page;
  const size_t first = byte / kPageBytes * kPageBytes;
  for (unsigned i = 0; i < kDegree; ++i) {
    // Other records' bytes lie past the end.
    const size_t at = first + i % kPageBytes;
    page[i] = digit_of((at < bytes.size() ? bytes[at] : 0x9d * at) >> i / kPageBytes * 2);
  }
  return turned_message(page, (2 * kDegree - byte % kPageBytes) % (2 * kDegree), 1);
}

/// One step. The levels of a bit, a selector and a limb are plain integers in the first coefficient.
class ClearStep {
 public:
  ClearStep(const Plan& plan, const Step& step, const Sources& sources, std::vector<Message>& slots)
      : plan_(plan), step_(step), operands_(plan.operands_of(step)), sources_(sources), slots_(slots) {}

  static Message read(const Plan& plan, const std::vector<Message>& slots, Turned operand) {
    return operand.is_plain ? turned_message(plan.plains.at(operand.index), operand.turn, kEighth)
                            : turned_message(slots.at(operand.index), operand.turn, 1);
  }

  void operator()(step::Page page) { out() = page_at(sources_.at(page.source), page.byte); }
  void operator()(step::Expand expand) { give_bits(expand.bits, sources_.at(expand.source).at(expand.byte)); }
  void operator()(step::Cmux) { out() = operand(1 + slots_[operands_[0].index][0]); }
  void operator()(step::Refresh refresh) { give_bits(refresh.bits, bits_to_refresh(operand(0)[0])); }

  void operator()(step::Block block) {
    for (unsigned bit = 0; bit < 8; ++bit)
      out()[bit * runtime::lhe::kBlockBytes] = sources_.at(block.source).at(block.byte) >> bit & 1;
  }

  void operator()(step::Weigh weigh) {
    uint32_t sum = 0;
    if (weigh.form != step::Weigh::kNoForm) {
      for (const WeightedBit& term : *plan_.forms.at(weigh.form))
        sum += (sources_.at(term.source).at(term.byte) >> term.bit & 1U) * term.weight;
      out().fill(1);  // junk
    }
    out()[0] = sum + weigh.constant;
  }

  void operator()(step::Add) {
    for (size_t place = 0; place < operands_.size(); ++place)
      std::ranges::transform(out(), operand(place), out().begin(), std::plus<uint16_t>());
  }

  void operator()(step::Trace trace) {
    const Message whole = operand(0);
    for (unsigned i = 0; i < kDegree; i += kDegree / trace.keep) out()[i] = whole[i];
  }

  void operator()(step::Lift) {
    const unsigned bits = bits_to_refresh(operand(0)[0]);
    out()[0] = bits >> 1;
    out()[kDegree / 2] = bits & 1;
  }

  void operator()(step::Enter enter) {
    for (size_t bit = 0; bit < operands_.size(); ++bit) out()[0] |= operand(bit)[0] << bit;
    out()[1] = static_cast<uint8_t>(enter.backend);
  }

  /// It refuses what the backend would not take.
  void operator()(step::Table use) {
    const runtime::LimbTable& table = *plan_.tables[use.table];
    const runtime::TableLimits limits = plan_.catalogue[use.backend].limits();
    const auto require = [](bool holds) {
      if (!holds) throw std::logic_error("a table that its backend does not take");
    };
    require(table.input_bits() <= limits.input_bits &&
            std::ranges::is_sorted(table.inputs, std::greater<>()));
    require(table.inputs.at(0) <= limits.limb_bits && (!limits.lone_tables || table.inputs.size() == 1));
    size_t index = 0;
    for (size_t place = table.inputs.size(); place-- > 0;) {
      const Message& limb = slots_[operands_[place].index];
      require(limb[0] >> table.inputs[place] == 0 && limb[1] == static_cast<uint8_t>(use.backend));
      index = index << table.inputs[place] | limb[0];
    }
    for (uint32_t slot = step_.result; const runtime::LimbTable::Output& output : table.outputs) {
      require(output.digit || (output.bits <= limits.limb_bits && !limits.lone_tables));
      // This names a limb's backend, and stands for the junk beside a digit.
      slots_[slot].fill(static_cast<uint8_t>(use.backend));
      slots_[slot++][0] = output.digit ? digit_of(output.entries.at(index)) : output.entries.at(index);
    }
  }

 private:
  Message& out() { return slots_[step_.result]; }
  Message operand(size_t place) const { return read(plan_, slots_, operands_[place]); }

  void give_bits(uint8_t wanted, unsigned bits) {
    for (unsigned bit = 0, slot = step_.result; bit < 8; ++bit) {
      if (wanted >> bit & 1) slots_[slot++][0] = bits >> bit & 1;
    }
  }

  const Plan& plan_;
  const Step& step_;
  std::span<const Turned> operands_;
  const Sources& sources_;
  std::vector<Message>& slots_;
};

}  // namespace

std::vector<uint8_t> ClearExecutor::run(const Plan& plan, size_t bytes) {
  std::vector<Message> slots = std::move(carried_);
  slots.resize(plan.slots.size());
  for (const Step& step : plan.steps) std::visit(ClearStep(plan, step, sources_, slots), step.operation);
  carried_.clear();
  for (const uint32_t slot : plan.exports) carried_.push_back(slots[slot]);
  std::vector<uint8_t> result(bytes);
  for (size_t page = 0; page < plan.pages.size(); ++page) {
    const Message digits = ClearStep::read(plan, slots, plan.pages[page]);
    for (unsigned i = 0; i < kDegree; ++i) {
      const size_t byte = page * kPageBytes + i % kPageBytes;
      if (byte < bytes) result[byte] |= bits_in_digit(digits[i]) << i / kPageBytes * 2;
    }
  }
  return result;
}

}  // namespace lutra::vm
