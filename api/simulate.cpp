#include <fmt/core.h>

#include <set>

#include "api/debug/source_trace.h"
#include "api/describe.h"
#include "api/fields.h"
#include "api/print.h"
#include "api/records/grouper.h"
#include "api/values/stream.h"
#include "api/wraps.h"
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
      : object_(object), machine_(machine), options_(options), bounds_(object), overflows_(object) {
    for (uint32_t position = 0; position < object.code.size(); ++position) {
      if (object.code[position].bound) highest_[position] = 0;
    }
  }

  /// Refuses what a run of this record would.
  void check(const api::Assignment& record) {
    // The check sees the public values, and which variables are given.
    std::pair view(api::publics_of(object_, record), std::vector<bool>());
    for (const isa::Elements& elements : record.elements) view.second.push_back(elements.empty());
    if (view == checked_) return;
    bounds_ = vm::check_record(object_, record.elements, machine_.max_steps, options_.stop);
    checked_ = std::move(view);
  }

  vm::Interpreter run(api::Assignment record) {
    if (object_.default_bound) check(record);
    vm::Interpreter interpreter(object_, std::move(record.elements), bounds_);
    std::optional<vm::Interpreter> start;
    if (overflows_.is_needed() && machine_.warn && !has_wrapped_) start = interpreter;
    if (run_to_end(interpreter, start.has_value())) warn_of_wrap(std::move(*start));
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
  /// Returns whether it watched for overflows, and saw one.
  bool run_to_end(vm::Interpreter& interpreter, bool watches) const {
    std::optional<api::SourceTrace> source_trace;
    if (options_.trace && object_.debug) source_trace.emplace(object_, interpreter, options_.trace);
    bool overflowed = false;
    // One path takes no more steps than all paths, and the check has limited those.
    while (!interpreter.ended()) {
      if (options_.stop.stop_requested()) throw Stopped("the simulation was stopped");
      overflowed = overflowed || (watches && overflows_.foresees(interpreter));
      if (const isa::Instruction& next = object_.code[interpreter.position()];
          next.op == isa::Op::Print && options_.print) {
        if (source_trace) source_trace->flush();
        options_.print(api::printed_by(next, interpreter));
      }
      if (source_trace) {
        source_trace->step();
      } else if (options_.trace) {
        trace_step(interpreter);
      } else {
        interpreter.step();
      }
    }
    return overflowed;
  }

  void warn_of_wrap(vm::Interpreter start) {
    const std::optional<uint32_t> position = api::find_wrap(object_, std::move(start));
    has_wrapped_ = position.has_value();
    if (position) machine_.warn(api::describe_wrap(object_, object_.code[*position]));
  }

  void trace_step(vm::Interpreter& interpreter) const {
    const isa::Instruction& instruction = object_.code[interpreter.position()];
    const int64_t index = interpreter.index_of(instruction);
    const uint32_t line = isa::main_line_of(object_, interpreter.position(), interpreter.calls());
    const bool taken = interpreter.step();
    const std::string effect = api::describe_effect(object_, instruction, interpreter, index, taken);
    const std::string text = isa::disassemble(object_, instruction);
    options_.trace(
        fmt::format("{:>5}  {}", line, effect.empty() ? text : fmt::format("{:<30} ; {}", text, effect)));
  }

  const isa::Object& object_;
  const MachineOptions& machine_;
  const SimulateOptions& options_;
  std::map<uint32_t, uint32_t> highest_;  ///< By instruction.
  std::set<uint32_t> warned_;
  std::optional<std::pair<vm::Memory, std::vector<bool>>> checked_;
  vm::Bounds bounds_;  ///< Of what was checked last.
  api::OverflowWatch overflows_;
  bool has_wrapped_ = false;
};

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
  vm::Interpreter last = simulation.run(records.next());
  for (uint64_t left = records.count() - 1; left > 0 && !last.fault(); --left) {
    api::Assignment record = records.next();
    for (size_t index = 0; index < record.elements.size(); ++index) {
      if (isa::is_state(object.variables[index].storage)) record.elements[index] = last.memory()[index];
    }
    last = simulation.run(std::move(record));
  }
  return last;
}

}  // namespace

std::vector<BoundedLoop> Machine::simulate(const Program& program, const Values& values,
                                           const OutcomeSink& sink, const SimulateOptions& options) const {
  const isa::Object& object = program.object();
  if (options.fold) api::require_state(object);
  api::RecordStream records(object, values, {.fold = options.fold}, options_.warn);
  Simulation simulation(object, options_, options);
  for (uint64_t left = records.count(); left > 0; --left) simulation.check(records.next());
  records.rewind();
  if (options.fold) {
    sink(outcome_of(object, fold_all(object, records, simulation), 0, 1));
    return simulation.loops();
  }
  for (uint64_t record = 0; record < records.count(); ++record) {
    if (options.trace && records.count() > 1) options.trace(fmt::format("record {}:", record + 1));
    sink(outcome_of(object, simulation.run(records.next()), record, records.count()));
  }
  return simulation.loops();
}

}  // namespace lutra
