#include "vm/trace/secrecy.h"

#include "isa/address.h"
#include "vm/trace/check.h"
#include "vm/trace/tracer.h"

namespace lutra::vm {
namespace {

bool is_hidden(const Datum& datum) { return datum.is_secret() && !datum.is_unset(); }

}  // namespace

struct Secrecy::State {
  Job job;
  Tracer tracer{job, false};
  std::vector<uint64_t> allocations;  ///< The tracer's address for each that the interpreter has made.
};

Secrecy::Secrecy(const isa::Object& object, const Memory& inputs, uint64_t max_steps)
    : state_(new State{job_of_record(object, inputs, max_steps)}) {}
Secrecy::Secrecy(Secrecy&&) noexcept = default;
Secrecy& Secrecy::operator=(Secrecy&&) noexcept = default;
Secrecy::~Secrecy() = default;

void Secrecy::step(const Interpreter& interpreter, bool taken) {
  Tracer& tracer = state_->tracer;
  tracer.follow(interpreter);
  if (tracer.finished()) return;
  const isa::Op op = state_->job.object->code[tracer.step(taken).instruction].op;
  if (op == isa::Op::Alloca || op == isa::Op::Alloc)
    state_->allocations.push_back(isa::start_of_object(tracer.last_object()));
  while (!tracer.finished() && !tracer.current().followed) tracer.step();
}

bool Secrecy::is_secret(isa::Operand reg) const { return is_hidden(state_->tracer.current().read(reg)); }

bool Secrecy::is_secret(uint32_t variable, uint32_t element) const {
  const uint8_t size = width_of(state_->job.object->variables[variable].type) / 8;
  return is_hidden(state_->tracer.peek(isa::address_of_variable(variable) + uint64_t{element} * size, size));
}

bool Secrecy::is_secret_at(uint64_t address, unsigned bytes) const {
  const uint32_t first = state_->job.object->variables.size() + 1;
  if (const uint32_t object = isa::object_of(address); object >= first)
    address = object - first < state_->allocations.size()
                  ? state_->allocations[object - first] + isa::offset_of(address)
                  : 0;
  for (unsigned byte = 0; byte < bytes; ++byte) {
    if (is_hidden(state_->tracer.peek(address + byte, 1))) return true;
  }
  return false;
}

}  // namespace lutra::vm
