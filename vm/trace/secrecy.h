#pragma once

#include <cstdint>
#include <memory>

#include "vm/job.h"

namespace lutra::vm {

class Tracer;

/// Tells which values an encrypted run would hold as secrets, as an interpreter steps through a program
/// that `check` accepts. The object and the public values must outlive it.
class Secrecy {
 public:
  Secrecy(const isa::Object& object, const Memory& publics);
  Secrecy(Secrecy&&) noexcept;
  Secrecy& operator=(Secrecy&&) noexcept;
  ~Secrecy();

  /// Call after each instruction; `taken` if it was a conditional branch that jumped.
  void step(bool taken);
  bool is_secret(isa::Operand reg) const;
  bool is_secret(uint32_t variable, uint32_t element) const;

 private:
  std::unique_ptr<Tracer> tracer_;
};

}  // namespace lutra::vm
