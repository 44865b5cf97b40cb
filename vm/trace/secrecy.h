#pragma once

#include <cstdint>
#include <memory>

#include "vm/job.h"

namespace lutra::vm {

class Interpreter;

/// Tells which values an encrypted run would hold as secrets, as an interpreter steps through a program
/// that `check` accepts. The object must outlive it.
class Secrecy {
 public:
  /// `inputs` are as for `check_record`.
  Secrecy(const isa::Object& object, const Memory& inputs, uint64_t max_steps = isa::kDefaultMaxSteps);
  Secrecy(Secrecy&&) noexcept;
  Secrecy& operator=(Secrecy&&) noexcept;
  ~Secrecy();

  /// Call after each instruction; `taken` if it was a conditional branch that jumped.
  void step(const Interpreter& interpreter, bool taken);
  bool is_secret(isa::Operand reg) const;
  bool is_secret(uint32_t variable, uint32_t element) const;
  /// For an address as the interpreter has it.
  bool is_secret_at(uint64_t address, unsigned bytes) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lutra::vm
