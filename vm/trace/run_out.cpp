#include "vm/trace/run_out.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "isa/instructions.h"
#include "isa/meaning.h"

namespace lutra::vm {
namespace {

/// The end of a turn and the test of the next.
constexpr uint32_t kMostStepsAhead = 24;

/// A path's registers some steps ahead, as far as they are public.
class Foresight {
 public:
  struct Value {
    std::optional<uint64_t> bits;
    bool is_flagged = false;  ///< It is made from the flag.
  };

  Foresight(const Path& path, const isa::Operand& flag) : path_(path) {
    write(flag, {path.read(flag).bits(), true});
  }

  /// Of an instruction that has a meaning.
  Value result_of(const isa::Signature& signature, const isa::Instruction& instruction) const {
    isa::Arguments bits;
    bool is_flagged = false;
    for (size_t place = 0; const isa::Operand& source : instruction.sources) {
      const Value value = read(source);
      if (!value.bits) return {};
      bits[place++] = *value.bits, is_flagged |= value.is_flagged;
    }
    return {isa::evaluate(signature, bits), is_flagged};
  }
  void write(const isa::Operand& reg, Value value) { written_.emplace_back(reg, value); }

 private:
  Value read(const isa::Operand& operand) const {
    const auto found = std::ranges::find(written_.rbegin(), written_.rend(), operand,
                                         [](const auto& entry) { return entry.first; });
    if (operand.is_register() && found != written_.rend()) return found->second;
    const Datum datum = path_.read(operand);
    return {datum.is_secret() ? std::nullopt : std::optional(datum.bits())};
  }

  const Path& path_;
  std::vector<std::pair<isa::Operand, Value>> written_;
};

}  // namespace

uint32_t steps_to_run_out(const isa::Object& object, const Order& order, const Path& path,
                          const isa::Operand& flag) {
  const std::optional<uint32_t> last = order.end_of_loop_at(path.next - 1);
  if (!last) return 0;
  Foresight ahead(path, flag);
  bool has_decided = false;
  for (uint32_t steps = 0, at = path.next; steps < kMostStepsAhead; ++steps) {
    if (at > *last) return has_decided ? steps : 0;
    const isa::Instruction& instruction = object.code[at++];
    if (instruction.op == isa::Op::Jmp) {
      at = instruction.target;
    } else if (isa::is_conditional_branch(instruction.op)) {
      const uint8_t width = instruction.sources[0].width;
      const auto [taken, is_flagged] =
          ahead.result_of({isa::comparison_of(instruction.op), 8, {width, width}}, instruction);
      if (!taken) return 0;
      has_decided |= is_flagged;
      if (*taken != 0) at = instruction.target;
    } else if (isa::has_meaning(instruction.op)) {
      ahead.write(instruction.destination, ahead.result_of(instruction.signature(), instruction));
    } else if (instruction.op != isa::Op::St && instruction.op != isa::Op::Store) {
      return 0;
    }
  }
  return 0;
}

}  // namespace lutra::vm
