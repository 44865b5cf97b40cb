#include <fmt/core.h>

#include <set>

#include "api/describe.h"
#include "api/fields.h"
#include "api/records/grouper.h"
#include "api/values/stream.h"
#include "isa/instructions.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "vm/trace/check.h"

namespace lutra {
namespace {

/// Runs records in the clear, and gathers what they show about the program.
class Simulation {
 public:
  Simulation(const isa::Object& object, const MachineOptions& machine, const SimulateOptions& options)
      : object_(object), machine_(machine), options_(options) {
    for (uint32_t position = 0; position < object.code.size(); ++position) {
      if (object.code[position].bound) highest_[position] = 0;
    }
  }

  vm::Interpreter run(vm::Memory inputs) {
    vm::Interpreter interpreter(object_, std::move(inputs));
    // One path takes no more steps than all paths, and `check` has limited those.
    while (!interpreter.ended()) {
      if (options_.stop.stop_requested()) throw Stopped("the simulation was stopped");
      if (options_.trace) {
        trace_step(interpreter);
      } else {
        interpreter.step();
      }
    }
    for (auto& [position, highest] : highest_)
      highest = std::max(highest, interpreter.highest_count(position));
    for (const auto& [position, misses] : interpreter.out_of_range()) {
      if (!machine_.warn || !warned_.insert(position).second) continue;
      machine_.warn(api::describe_out_of_range(object_, object_.code[position], misses.first_index));
    }
    return interpreter;
  }

  std::vector<BoundedLoop> loops() const {
    std::vector<BoundedLoop> loops;
    for (const auto& [position, highest] : highest_) {
      const isa::Instruction& head = object_.code[position];
      loops.push_back({object_.files[head.location.file].name, head.location.line, *head.bound, highest});
    }
    return loops;
  }

 private:
  void trace_step(vm::Interpreter& interpreter) const {
    const isa::Instruction& instruction = object_.code[interpreter.position()];
    const int64_t index = interpreter.index_of(instruction);
    const bool taken = interpreter.step();
    const std::string effect = api::describe_effect(object_, instruction, interpreter, index, taken);
    const std::string text = isa::disassemble(object_, instruction);
    options_.trace(fmt::format("{:>5}  {}", instruction.location.main_line,
                               effect.empty() ? text : fmt::format("{:<30} ; {}", text, effect)));
  }

  const isa::Object& object_;
  const MachineOptions& machine_;
  const SimulateOptions& options_;
  std::map<uint32_t, uint32_t> highest_;  ///< By instruction.
  std::set<uint32_t> warned_;
};

void check_all(const isa::Object& object, api::RecordStream& records, uint64_t max_steps) {
  std::optional<vm::Memory> checked;
  for (uint64_t left = records.count(); left > 0; --left) {
    vm::Memory publics = api::publics_of(object, records.next());
    if (publics != checked) vm::check(object, publics, max_steps);
    checked = std::move(publics);
  }
  records.rewind();
}

Outcome outcome_of(const isa::Object& object, const vm::Interpreter& ended, uint64_t record,
                   uint64_t records) {
  Outcome outcome{record, records};
  if (ended.fault()) outcome.fault = api::describe_fault(object, *ended.fault());
  for (size_t index = 0; index < object.variables.size(); ++index) {
    if (!api::is_output(object.variables[index].storage)) continue;
    const std::span elements = ended.memory()[index];
    outcome.outputs.push_back(
        api::decode(api::field_of(object.variables[index]), outcome.fault ? elements.first(0) : elements));
  }
  return outcome;
}

vm::Interpreter fold_all(const isa::Object& object, api::RecordStream& records, Simulation& simulation) {
  vm::Interpreter last = simulation.run(records.next().elements);
  for (uint64_t left = records.count() - 1; left > 0 && !last.fault(); --left) {
    vm::Memory inputs = records.next().elements;
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (object.variables[index].storage == isa::Storage::State) inputs[index] = last.memory()[index];
    }
    last = simulation.run(std::move(inputs));
  }
  return last;
}

}  // namespace

std::vector<BoundedLoop> Machine::simulate(const Program& program, const Values& values,
                                           const OutcomeSink& sink, const SimulateOptions& options) const {
  const isa::Object& object = program.object();
  if (options.fold) api::require_state(object);
  api::RecordStream records(object, values, {.fold = options.fold}, options_.warn);
  check_all(object, records, options_.max_steps);
  Simulation simulation(object, options_, options);
  if (options.fold) {
    sink(outcome_of(object, fold_all(object, records, simulation), 0, 1));
    return simulation.loops();
  }
  for (uint64_t record = 0; record < records.count(); ++record) {
    if (options.trace && records.count() > 1) options.trace(fmt::format("record {}:", record + 1));
    sink(outcome_of(object, simulation.run(records.next().elements), record, records.count()));
  }
  return simulation.loops();
}

}  // namespace lutra
