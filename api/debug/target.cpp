#include "api/debug/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/describe.h"
#include "api/fields.h"
#include "api/values/stream.h"
#include "lutra/error.h"
#include "vm/trace/check.h"

namespace lutra::api {
namespace {

std::optional<uint32_t> as_count(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Target::Target(Program program, const Values& values, const MachineOptions& options)
    : program_(std::move(program)), max_steps_(options.max_steps) {
  RecordStream records(object(), values, {}, options.warn);
  const auto warn = [&](const std::string& message) {
    if (options.warn) options.warn(message);
  };
  if (records.count() > 1) warn(fmt::format("warning: debugging the first of {} records", records.count()));
  const Assignment& first = records.next();
  inputs_ = first.elements;
  publics_ = publics_of(object(), first);
  try {
    vm::check(object(), publics_, max_steps_);
  } catch (const ProgramError& error) {
    is_accepted_ = false;
    warn(fmt::format("{}\nwarning: sim and run refuse this program, so which values are secret is unknown",
                     error.what()));
  }
  for (const isa::SourceFile& file : object().files) lines_.push_back(split_lines(file.text));
  restart();
}

void Target::restart() {
  machine_.emplace(object(), inputs_);
  if (is_accepted_) secrecy_.emplace(object(), publics_);
}

std::string Target::step() {
  const isa::Instruction& instruction = object().code[machine_->position()];
  const int64_t index = machine_->index_of(instruction);
  const size_t misses = machine_->out_of_range().size();
  const bool taken = machine_->step();
  // After a fault the values stay as they are, and so must what is said of them.
  if (secrecy_ && !machine_->fault()) secrecy_->step(taken);
  return machine_->out_of_range().size() > misses ? describe_out_of_range(object(), instruction, index) : "";
}

std::optional<isa::Operand> Target::find_register(std::string_view name, uint32_t scope) const {
  const auto operand = [](bool is_byte, uint32_t number) {
    return isa::Operand{isa::Operand::Kind::Register, static_cast<uint8_t>(is_byte ? 8 : 16),
                        static_cast<uint16_t>(number)};
  };
  const std::string bank = to_lower(name.substr(0, 1));
  if (const auto number = as_count(name.substr(bank.size()));
      (bank == "r" || bank == "w") && number && *number < isa::kRegisters) {
    return operand(bank == "r", *number);
  }
  std::optional<isa::Operand> found;
  for (const isa::Symbol& symbol : object().symbols) {
    if (symbol.kind == isa::Symbol::Kind::Label || symbol.name != name || (found && symbol.from > scope))
      continue;
    found = operand(symbol.kind == isa::Symbol::Kind::ByteRegister, symbol.value);
  }
  return found;
}

std::optional<uint32_t> Target::find_variable(std::string_view name) const {
  const auto found = std::ranges::find(object().variables, name, &isa::Variable::name);
  if (found == object().variables.end()) return std::nullopt;
  return found - object().variables.begin();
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
  for (const isa::Symbol& symbol : object().symbols) {
    if (symbol.kind != isa::Symbol::Kind::Label || symbol.name != place) continue;
    if (symbol.value == object().code.size())
      throw Error(fmt::format("No instruction follows {}.", symbol.name));
    return {symbol.value};
  }
  throw Error(fmt::format("Label {} not defined.", quote(place)));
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
