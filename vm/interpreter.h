#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "isa/object.h"
#include "vm/job.h"

namespace lutra::vm {

/// Runs a verified object in the clear, an instruction at a time. It computes each instruction's meaning
/// and never looks at a table, so it is the reference that encrypted runs are checked against.
class Interpreter {
 public:
  struct Fault {
    enum class Cause : uint8_t { Assert, Bound };
    Cause cause = Cause::Assert;
    uint32_t instruction = 0;
    uint32_t line = 0;  ///< `Location::main_line`.
  };

  /// The accesses of one `ld` or `st` that missed its array.
  struct OutOfRange {
    int64_t first_index = 0;
    uint64_t times = 0;
  };

  /// `inputs` holds the secret and the public ones; what it leaves out starts at 0. `object` must outlive
  /// this.
  Interpreter(const isa::Object& object, Memory inputs);

  /// Runs the next instruction, and says whether it was a conditional branch that jumped. The program must
  /// not have ended. Throws `ProgramError` past the limit on the depth of calls.
  bool step();
  /// Runs to the end. Throws `ProgramError` if that takes more than `max_steps` in all.
  void run(uint64_t max_steps = isa::kDefaultMaxSteps);

  bool ended() const { return fault_ || position_ >= object_->code.size(); }
  const std::optional<Fault>& fault() const { return fault_; }
  /// The next instruction.
  uint32_t position() const { return position_; }
  uint64_t steps() const { return steps_; }
  /// Where each call returns to, outermost first.
  std::span<const uint32_t> returns() const { return returns_; }

  /// A register's or constant's bits; 0 for no operand.
  uint64_t read(const isa::Operand& operand) const;
  /// Every variable's elements.
  const Memory& memory() const { return memory_; }
  /// The element that a `ld` or `st` would touch now, which may be outside its array.
  int64_t index_of(const isa::Instruction& access) const;

  /// By instruction.
  const std::map<uint32_t, OutOfRange>& out_of_range() const { return out_of_range_; }
  /// The most times in a row that control has come back to an instruction with a `.bound`.
  uint32_t highest_count(uint32_t instruction) const;

 private:
  struct Count {
    uint64_t now = 0;
    uint64_t highest = 0;
  };

  void write(const isa::Operand& destination, uint64_t value);
  isa::Arguments arguments_of(const isa::Instruction& instruction) const;
  void compute(const isa::Instruction& instruction);
  uint64_t* element_of(const isa::Instruction& access);
  void call(const isa::Instruction& instruction);
  void arrive(uint32_t target, bool by_backward_branch);
  void raise(Fault::Cause cause);

  const isa::Object* object_;
  Memory memory_;
  std::array<uint64_t, isa::kRegisters> bytes_ = {};
  std::array<uint64_t, isa::kRegisters> words_ = {};
  uint32_t position_ = 0;
  uint64_t steps_ = 0;
  std::vector<uint32_t> returns_;
  std::map<uint32_t, Count> counts_;
  std::map<uint32_t, OutOfRange> out_of_range_;
  std::optional<Fault> fault_;
};

}  // namespace lutra::vm
