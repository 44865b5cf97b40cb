#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>

#include "lutra/machine.h"

namespace lutra {

/// Steps through one record in the clear, by gdb's commands. It starts before the first instruction.
class Debugger {
 public:
  /// Everything that it shows goes to `out`. Of `options` it uses `max_steps` and `warn`.
  Debugger(const Program& program, const Values& values, std::ostream& out,
           const MachineOptions& options = {});
  ~Debugger();

  /// Carries out one command; an empty line repeats the last one that moved or listed. Returns false after
  /// `quit`. A mistake is thrown as an `Error`, and leaves the debugger usable.
  bool execute(std::string_view line);

  /// Makes a running command stop at the next instruction. Safe in a signal handler.
  void interrupt() noexcept;

 private:
  class Commands;
  std::unique_ptr<Commands> commands_;
};

}  // namespace lutra
