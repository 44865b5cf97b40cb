#include "api/debug/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "api/describe.h"
#include "api/fields.h"
#include "api/print.h"
#include "api/values/stream.h"
#include "assembler/names.h"
#include "isa/instructions.h"
#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::api {
namespace {

std::optional<uint32_t> as_count(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

uint32_t function_scope_of(const isa::DebugInfo& info, uint32_t scope) {
  while (info.scopes[scope].function.empty() && info.scopes[scope].parent) scope = *info.scopes[scope].parent;
  return scope;
}

bool is_prologue(const isa::Instruction& instruction, const isa::Instruction& first) {
  using enum isa::Op;
  const isa::Op op = instruction.op;
  return instruction.location.line == first.location.line &&
         (op == Save || op == Mov || op == Alloca || op == Store);
}

}  // namespace

Target::Target(Program program, const Values& values, const MachineOptions& options)
    : program_(std::move(program)), max_steps_(options.max_steps) {
  RecordStream records(object(), values, {}, options.warn);
  const auto warn = [&](const std::string& message) {
    if (options.warn) options.warn(message);
  };
  if (records.count() > 1) warn(fmt::format("warning: debugging the first of {} records", records.count()));
  inputs_ = records.next().elements;
  try {
    bounds_ = vm::check_record(object(), inputs_, max_steps_);
  } catch (const ProgramError& error) {
    warn(fmt::format("{}\nwarning: sim and run refuse this program, so which values are secret is unknown",
                     error.what()));
  }
  for (const isa::SourceFile& file : object().files) lines_.push_back(split_lines(file.text));
  restart();
}

void Target::restart() {
  machine_.emplace(object(), inputs_, bounds_);
  if (bounds_) secrecy_.emplace(object(), inputs_, max_steps_);
  if (object().debug) source_.emplace(object(), *machine_);
  selected_frame_ = 0;
}

std::string Target::step() {
  const isa::Instruction& instruction = object().code[machine_->position()];
  const int64_t index = machine_->index_of(instruction);
  const size_t misses = machine_->out_of_range().size();
  std::string printed = instruction.op == isa::Op::Print ? printed_by(instruction, *machine_) : "";
  const bool taken = machine_->step();
  // After a fault the values stay as they are, and so must what is said of them.
  if (secrecy_ && !machine_->fault()) secrecy_->step(*machine_, taken);
  if (source_) source_->follow(secrecy());
  selected_frame_ = 0;
  return machine_->out_of_range().size() > misses ? describe_out_of_range(object(), instruction, index) + '\n'
                                                  : printed;
}

std::optional<isa::Operand> Target::find_register(std::string_view name, uint32_t scope) const {
  if (const auto spelled = assembler::register_spelled(name)) return spelled;
  const auto named = std::ranges::find(object().registers, name, &isa::NamedRegister::name);
  if (named != object().registers.end())
    return object().register_at(isa::kFirstNamedRegister + (named - object().registers.begin()));
  std::optional<isa::Operand> found;
  for (const isa::Symbol& symbol : object().symbols) {
    if (symbol.kind == isa::Symbol::Kind::Label || symbol.name != name || (found && symbol.from > scope))
      continue;
    found = object().register_at(symbol.value +
                                 (symbol.kind == isa::Symbol::Kind::WordRegister ? isa::kRegisters : 0));
  }
  return found;
}

std::optional<uint32_t> Target::find_variable(std::string_view name) const {
  const auto found = std::ranges::find(object().variables, name, &isa::Variable::name);
  if (found == object().variables.end()) return std::nullopt;
  return found - object().variables.begin();
}

std::optional<SourcePart> Target::find_source_variable(std::string_view name) const {
  if (!source_) return std::nullopt;
  const std::vector<SourceFrame> frames = source_->frames();
  const SourceFrame* const selected = selected_frame_ < frames.size() ? &frames[selected_frame_] : nullptr;
  for (const SourceFrame* frame : {selected, static_cast<const SourceFrame*>(nullptr)}) {
    for (const uint32_t index : source_->variables_of(frame)) {
      const isa::DebugVariable& variable = source_->info().variables[index];
      if (variable.name == name)
        return SourcePart{variable.type, source_->whereabouts_of(index, frame != nullptr ? frame->depth : 0)};
    }
  }
  return std::nullopt;
}

std::vector<Target::Call> Target::backtrace() const {
  std::vector<Call> found;
  if (machine_->position() >= object().code.size()) return found;
  if (source_) {
    for (const SourceFrame& frame : source_->frames())
      found.push_back({std::string(frame.function), frame.file, frame.line});
    if (!found.empty()) return found;
  }
  const std::span<const uint32_t> calls = machine_->calls();
  for (size_t outer = calls.size() + 1; outer-- > 0;) {
    const isa::Location& location =
        object().code[outer == calls.size() ? machine_->position() : calls[outer]].location;
    found.push_back({outer == 0 ? "<start>" : routine_of(object().code[calls[outer - 1]].target),
                     location.file, location.line});
  }
  return found;
}

std::vector<uint32_t> Target::locate(std::string_view place) const {
  if (const auto line = as_count(place)) return locate_line(0, *line);
  if (place.starts_with('*')) {
    const auto instruction = as_count(place.substr(1));
    if (instruction && *instruction < object().code.size()) return {*instruction};
    throw Error(fmt::format("No instruction {}.", quote(place.substr(1))));
  }
  if (const size_t colon = place.rfind(':'); colon != std::string_view::npos) {
    const std::string_view name = place.substr(0, colon);
    for (uint32_t file = 0; file < object().files.size(); ++file) {
      if (!("/" + object().files[file].name).ends_with(fmt::format("/{}", name))) continue;
      const auto line = as_count(place.substr(colon + 1));
      return line ? locate_line(file, *line) : locate(place.substr(colon + 1));
    }
    throw Error(fmt::format("No source file named {}.", quote(name)));
  }
  if (std::vector<uint32_t> starts = locate_function(place); !starts.empty()) return starts;
  for (const isa::Symbol& symbol : object().symbols) {
    if (symbol.kind != isa::Symbol::Kind::Label || symbol.name != place) continue;
    if (symbol.value == object().code.size())
      throw Error(fmt::format("No instruction follows {}.", symbol.name));
    return {symbol.value};
  }
  throw Error(fmt::format("{} {} not defined.", source_ ? "Function" : "Label", quote(place)));
}

/// One instruction in each copy of a function: the first that is past the copying of its arguments.
std::vector<uint32_t> Target::locate_function(std::string_view name) const {
  if (!source_) return {};
  const isa::DebugInfo& info = source_->info();
  const std::vector<isa::Instruction>& code = object().code;
  std::set<uint32_t> copies;
  std::vector<uint32_t> starts;
  for (uint32_t position = 0; position < code.size(); ++position) {
    for (auto scope = info.scope_at[position]; scope; scope = info.scopes[*scope].parent) {
      if (info.scopes[*scope].function != name || !copies.insert(*scope).second) continue;
      uint32_t start = position;
      while (!info.scopes[*scope].parent && start + 1 < code.size() &&
             is_prologue(code[start], code[position]))
        ++start;
      starts.push_back(start);
    }
  }
  std::ranges::sort(starts);
  return starts;
}

std::vector<uint32_t> Target::locate_line(uint32_t file, uint32_t line) const {
  const auto line_in_file = [&](const isa::Instruction& instruction) {
    const isa::Location& location = instruction.location;
    return location.file == file ? location.line : file == 0 ? location.main_line : 0;
  };
  uint32_t nearest = UINT32_MAX;
  for (const isa::Instruction& instruction : object().code) {
    if (line_in_file(instruction) >= std::max(line, 1U))
      nearest = std::min(nearest, line_in_file(instruction));
  }
  std::vector<uint32_t> instructions;
  const std::vector<isa::Instruction>& code = object().code;
  std::set<uint32_t> scopes;
  for (uint32_t position = 0; source_ && position < code.size(); ++position) {
    // A compiled line is many instructions, which need not lie together. It stops at the first in each copy.
    const std::optional<uint32_t> scope = source_->info().scope_at[position];
    if (!scope || code[position].location.file != file || code[position].location.line != nearest) continue;
    if (scopes.insert(function_scope_of(source_->info(), *scope)).second) instructions.push_back(position);
  }
  if (!instructions.empty()) return instructions;
  for (uint32_t position = 0; position < code.size(); ++position) {
    // A line that stands for an included macro's instructions stops once, at the first of them.
    const bool continues =
        position > 0 && code[position].location.file != file && line_in_file(code[position - 1]) == nearest;
    if (line_in_file(code[position]) == nearest && !continues) instructions.push_back(position);
  }
  if (instructions.empty()) {
    throw Error(fmt::format("No instruction at or after line {} of {}.", line, object().files[file].name));
  }
  return instructions;
}

std::string Target::routine_of(uint32_t instruction) const {
  if (const auto scope = source_ ? source_->info().scope_at[instruction] : std::nullopt)
    return source_->info().scopes[function_scope_of(source_->info(), *scope)].function;
  std::string name = "<start>";
  for (const isa::Symbol& symbol : object().symbols) {
    if (symbol.kind == isa::Symbol::Kind::Label && symbol.value <= instruction) name = symbol.name;
  }
  return name;
}

std::string Target::place_of(uint32_t instruction) const {
  const isa::Location& location = object().code[instruction].location;
  return fmt::format("{}:{}", object().files[location.file].name, location.line);
}

}  // namespace lutra::api
