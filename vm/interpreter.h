#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "isa/object.h"
#include "vm/bounds.h"
#include "vm/clear_memory.h"
#include "vm/job.h"

namespace lutra::vm {

/// Runs a verified object in the clear, an instruction at a time. It computes each instruction's meaning
/// and never looks at a table, so it is the reference that encrypted runs are checked against.
class Interpreter {
 public:
  struct Fault {
    enum class Cause : uint8_t { Assert, Bound, Recursion, Address };
    Cause cause = Cause::Assert;
    uint32_t instruction = 0;
    uint32_t line = 0;                ///< In the main file.
    uint32_t bound = 0;               ///< That a loop or a recursion has passed.
    ClearMemory::Misuse misuse = {};  ///< Of an address.
    uint64_t address = 0;
  };

  /// The accesses of one `ld` or `st` that missed its array.
  struct OutOfRange {
    int64_t first_index = 0;
    uint64_t times = 0;
  };

  /// `inputs` holds the secret and the public ones; what it leaves out starts at 0. `object` must outlive
  /// this. A program with a default bound needs the `bounds` that the check finds.
  Interpreter(const isa::Object& object, Memory inputs, std::optional<Bounds> bounds = std::nullopt);

  /// Runs the next instruction, and says whether it was a conditional branch that jumped. The program must
  /// not have ended. Throws `ProgramError` at `refuse`, and past the limits on calls and on data. `print`
  /// is left to the caller.
  bool step();
  /// Runs to the end. Throws `ProgramError` if that takes more than `max_steps` in all.
  void run(uint64_t max_steps = isa::kDefaultMaxSteps);

  bool ended() const { return fault_ || position_ >= object_->code.size(); }
  const std::optional<Fault>& fault() const { return fault_; }
  /// The next instruction.
  uint32_t position() const { return position_; }
  uint64_t steps() const { return steps_; }
  /// The `call` instructions in progress, outermost first.
  std::span<const uint32_t> calls() const { return calls_; }

  /// A register's or constant's bits; 0 for no operand.
  uint64_t read(const isa::Operand& operand) const {
    return operand.is_register() ? registers_[operand.register_index()] : operand.value;
  }
  /// Every variable's elements.
  const Memory& memory() const { return memory_.variables(); }
  /// What lies at an address, if a `load` of it would not fault.
  std::optional<uint64_t> load(uint64_t address, unsigned width) const;
  /// The element that a `ld` or `st` would touch now, which may be outside its array. It stops at the ends
  /// of its type.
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
  /// What a call's return puts back, or ends.
  struct Saved {
    size_t depth;
    uint32_t reg;
    uint64_t value;
  };
  struct StackObject {
    size_t depth;
    uint64_t address;
  };

  void write(const isa::Operand& destination, uint64_t value) {
    registers_[destination.register_index()] = value;
  }
  void use_table(const isa::Instruction& instruction, const isa::Arguments& arguments);
  void use_element(const isa::Instruction& instruction, const isa::Arguments& arguments);
  void use_pointer(const isa::Instruction& instruction, const isa::Arguments& arguments);
  void control(const isa::Instruction& instruction, const isa::Arguments& arguments);
  uint64_t* element_of(const isa::Instruction& access);
  bool may_access(uint64_t address, unsigned width, bool writes);
  void call(const isa::Instruction& instruction);
  void go_back();
  void arrive(uint32_t target, bool by_backward_branch);
  void count_turn(uint32_t bound, bool by_backward_branch);
  Fault& raise(Fault::Cause cause);

  const isa::Object* object_;
  Bounds bounds_;
  ClearMemory memory_;
  std::vector<uint64_t> registers_;
  uint32_t position_ = 0;
  uint64_t steps_ = 0;
  std::vector<uint32_t> calls_;
  std::vector<Saved> saved_;
  std::vector<StackObject> stack_;
  std::map<uint32_t, Count> counts_;
  std::map<uint32_t, OutOfRange> out_of_range_;
  std::optional<Fault> fault_;
};

}  // namespace lutra::vm
