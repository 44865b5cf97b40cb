#include "vm/trace/check.h"

#include <algorithm>

#include "lutra/error.h"
#include "vm/trace/loop_watch.h"

namespace lutra::vm {
namespace {

struct Checked {
  uint64_t steps;
  Bounds bounds;
};

uint64_t trace_all(const Job& job, const Bounds& bounds, const std::stop_token& stop) {
  Tracer tracer(job, bounds);
  LoopWatch watch(job, tracer);
  while (!tracer.finished()) {
    if (tracer.steps() == job.max_steps) watch.refuse_long_run();
    if (tracer.steps() % 256 == 0 && stop.stop_requested()) throw Stopped("the check was stopped");
    watch.note(tracer.step());
  }
  return tracer.steps();
}

/// Whether it has only byte and word registers, and nothing that needs facts.
bool is_narrow(const isa::Object& object) {
  return object.registers.empty() && !object.default_bound &&
         std::ranges::count(object.variables, isa::Storage::InOut, &isa::Variable::storage) == 0 &&
         std::ranges::none_of(object.code, [](const isa::Instruction& instruction) {
           return isa::family_of(instruction.op) == isa::Family::Pointer;
         });
}

bool has_scans(const isa::Object& object) { return !Scans(LoopCode::all_in(object, Order(object))).empty(); }

Checked check_first_record(const Job& whole, const std::stop_token& stop) {
  Job job{.object = whole.object, .publics = whole.publics, .max_steps = whole.max_steps, .facts = false};
  job.sources.assign(whole.sources.begin(), whole.later.empty()
                                                ? whole.sources.end()
                                                : whole.sources.begin() + whole.later[0].first_source);
  Bounds bounds(*job.object);
  // A scan makes a count of turns secret, and a narrow program may have nothing else to end its loop.
  if (whole.facts && is_narrow(*job.object) && has_scans(*job.object)) {
    try {
      job.facts = true;
      return {trace_all(job, bounds, stop), bounds};
    } catch (const ProgramError&) {
      job.facts = false;
      bounds.forbid_scans();
    }
  }
  // Facts only ever take paths away, and tracing with none is several times quicker. It also lets any public
  // decision count as a loop's way out, which is safe only where counters are short enough to come round
  // soon.
  if (!whole.facts || is_narrow(*job.object)) {
    try {
      return {trace_all(job, bounds, stop), bounds};
    } catch (const ProgramError&) {
      if (!whole.facts) throw;
    }
  }
  for (job.facts = true;;) {
    try {
      return {trace_all(job, bounds, stop), bounds};
    } catch (const Unbounded& refusal) {
      const uint32_t at = refusal.instruction;
      if (!job.object->default_bound || (refusal.is_recursion ? bounds.of_recursion(at) : bounds.of_loop(at)))
        throw;
      refusal.is_recursion ? bounds.give_default_to_recursion(at) : bounds.give_default_to_loop(at);
    }
  }
}

}  // namespace

uint64_t check(const Job& job, const std::stop_token& stop) { return check_first_record(job, stop).steps; }

uint64_t check(const isa::Object& object, const Memory& publics, uint64_t max_steps,
               const std::stop_token& stop) {
  return check({.object = &object, .publics = publics, .max_steps = max_steps}, stop);
}

Job job_of_record(const isa::Object& object, const Memory& inputs, uint64_t max_steps) {
  Job job{
      .object = &object, .publics = Memory(object.variables.size()), .sources = {{}}, .max_steps = max_steps};
  for (uint32_t index = 0; index < object.variables.size(); ++index) {
    const isa::Variable& variable = object.variables[index];
    const bool is_given = index < inputs.size() && !inputs[index].empty();
    if (variable.storage == isa::Storage::Public && is_given) job.publics[index] = inputs[index];
    if (isa::is_secret_input(variable.storage) && (is_given || variable.storage != isa::Storage::InOut))
      job.sources[0].placements.push_back({index, 0, variable.length, 0});
  }
  return job;
}

Bounds check_record(const isa::Object& object, const Memory& inputs, uint64_t max_steps,
                    const std::stop_token& stop) {
  return check_first_record(job_of_record(object, inputs, max_steps), stop).bounds;
}

Bounds bounds_of(const Job& job) {
  const isa::Object& object = *job.object;
  const bool depends_on_check = object.default_bound || (job.facts && is_narrow(object) && has_scans(object));
  return depends_on_check ? check_first_record(job, {}).bounds : Bounds(object);
}

}  // namespace lutra::vm
