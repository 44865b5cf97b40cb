#include "vm/trace/secrecy.h"

#include "vm/trace/tracer.h"

namespace lutra::vm {

Secrecy::Secrecy(const isa::Object& object, const Memory& publics)
    : tracer_(std::make_unique<Tracer>(object, publics)) {}
Secrecy::Secrecy(Secrecy&&) noexcept = default;
Secrecy& Secrecy::operator=(Secrecy&&) noexcept = default;
Secrecy::~Secrecy() = default;

void Secrecy::step(bool taken) {
  if (tracer_->finished()) return;
  tracer_->step(taken);
  while (!tracer_->finished() && !tracer_->current().followed) tracer_->step();
}

bool Secrecy::is_secret(isa::Operand reg) const { return vm::is_secret(tracer_->current().read(reg)); }

bool Secrecy::is_secret(uint32_t variable, uint32_t element) const {
  return vm::is_secret(tracer_->peek(variable, element));
}

}  // namespace lutra::vm
