#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/debug/source_values.h"
#include "lutra/machine.h"
#include "vm/interpreter.h"
#include "vm/trace/secrecy.h"

namespace lutra::api {

/// The program being debugged: an interpreter, and beside it what an encrypted run would keep secret.
class Target {
 public:
  struct Call {
    std::string routine;
    uint32_t file = 0;
    uint32_t line = 0;
  };

  /// A program that a run would refuse can still be stepped, after a warning; its secrets are then unknown.
  Target(Program program, const Values& values, const MachineOptions& options);

  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  void restart();
  /// Runs one instruction, and returns what it prints or a warning about it, or nothing.
  std::string step();

  const isa::Object& object() const { return program_.object(); }
  const vm::Interpreter& machine() const { return *machine_; }
  /// Null if it is unknown.
  const vm::Secrecy* secrecy() const { return secrecy_ ? &*secrecy_ : nullptr; }
  /// Null unless the program was compiled.
  const SourceState* source() const { return source_ ? &*source_ : nullptr; }
  uint64_t max_steps() const { return max_steps_; }

  /// A register's own name, or an alias as it stands at the instruction `scope`.
  std::optional<isa::Operand> find_register(std::string_view name, uint32_t scope) const;
  std::optional<uint32_t> find_variable(std::string_view name) const;
  std::optional<SourcePart> find_source_variable(std::string_view name) const;

  /// The calls in progress, innermost first, with those that were inlined; none once the program has ended
  /// well.
  std::vector<Call> backtrace() const;
  /// The place in the backtrace of the call whose variables are seen. Each step puts it back to 0.
  size_t selected_frame() const { return selected_frame_; }
  void select_frame(size_t number) { selected_frame_ = number; }

  /// The instructions at "LINE", "FILE:LINE", "LABEL", "FUNCTION" or "*INSTRUCTION". A line with none gives
  /// the next that has some. Throws `Error` if there are none.
  std::vector<uint32_t> locate(std::string_view place) const;
  /// The function or the label that an instruction comes under.
  std::string routine_of(uint32_t instruction) const;
  /// "FILE:LINE".
  std::string place_of(uint32_t instruction) const;
  const std::vector<std::string_view>& lines_of(uint32_t file) const { return lines_[file]; }

 private:
  std::vector<uint32_t> locate_line(uint32_t file, uint32_t line) const;
  std::vector<uint32_t> locate_function(std::string_view name) const;

  Program program_;
  uint64_t max_steps_;
  vm::Memory inputs_;
  std::optional<vm::Bounds> bounds_;  ///< None if a run would refuse the program.
  std::vector<std::vector<std::string_view>> lines_;
  std::optional<vm::Interpreter> machine_;
  std::optional<vm::Secrecy> secrecy_;
  std::optional<SourceState> source_;
  size_t selected_frame_ = 0;
};

}  // namespace lutra::api
