#include "api/debug/source_trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/describe.h"
#include "api/fields.h"
#include "isa/address.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// For one line; a `memcpy` changes many.
constexpr size_t kMostChanges = 8;

}  // namespace

SourceTrace::SourceTrace(const isa::Object& object, vm::Interpreter& machine, const MessageSink& sink)
    : object_(object),
      machine_(machine),
      sink_(sink),
      state_(object, machine),
      values_(object, machine, nullptr) {
  for (const isa::SourceFile& file : object.files) lines_.push_back(split_lines(file.text));
}

void SourceTrace::step() {
  const uint32_t position = machine_.position();
  const isa::Instruction& instruction = object_.code[position];
  const std::pair line(instruction.location.file, instruction.location.line);
  const bool is_seen = is_in_view(object_, position);
  if (is_seen && line != line_) {
    flush();
    line_ = line;
    is_traced_ = false;
    earliest_ = position;
  }
  if (is_seen) earliest_ = std::min(earliest_, position);
  const auto source = [&](size_t index) { return machine_.read(instruction.sources[index]); };
  const bool is_store = instruction.op == isa::Op::Store;
  const unsigned bytes = instruction.sources[is_store ? 0 : 1].width / 8;
  const uint64_t address = is_store
                               ? isa::advance(source(1), source(2))
                               : isa::advance(isa::address_of_variable(instruction.target),
                                              static_cast<uint64_t>(machine_.index_of(instruction)) * bytes);
  machine_.step();
  // What the entry's wrapper stores belongs to no line.
  const bool is_in_call = is_seen || !machine_.calls().empty();
  if ((is_store || instruction.op == isa::Op::St) && is_in_call && !machine_.fault())
    note_store(address, bytes);
  // Where paths meet, variables are bound anew though nothing has been assigned to them.
  const bool is_branch = isa::is_branch(instruction.op);
  for (const uint32_t index : state_.follow(nullptr)) {
    const isa::DebugVariable& variable = state_.info().variables[index];
    if (is_seen)
      note(variable.name, {variable.type, state_.whereabouts_of(index, machine_.calls().size())}, is_branch);
  }
  // A loop that lies within one line is traced at each turn.
  const bool turns =
      is_seen && is_branch && earliest_ <= machine_.position() && machine_.position() <= position;
  if (!turns && !machine_.ended()) return;
  flush();
  line_.reset();
}

void SourceTrace::note(const std::string& name, const SourcePart& part, bool only_if_changed) {
  const auto earlier = std::ranges::find(changes_, name, &std::pair<std::string, std::string>::first);
  if (!line_ || (earlier == changes_.end() && changes_.size() > kMostChanges)) return;
  std::string value;
  try {
    value = format_elements(values_.read(part));
  } catch (const Error& error) {
    value = fmt::format("<{}>", error.what());
  }
  if (std::exchange(last_values_[name], value) == value && only_if_changed) return;
  (earlier == changes_.end() ? changes_.emplace_back(name, "") : *earlier).second = std::move(value);
}

void SourceTrace::note_store(uint64_t address, unsigned bytes) {
  for (uint64_t done = 0; done < bytes;) {
    const auto holder = state_.variable_at(address + done);
    if (!holder) return;
    const isa::DebugVariable& variable = state_.info().variables[holder->first];
    SourcePart part = {variable.type, {holder->second}};
    const std::string way = values_.descend(part, address + done - holder->second);
    note(variable.name + way, part);
    done =
        std::max(done + 1, holder->second + part.bit_offset / 8 + state_.info().size_of(part.type) - address);
  }
}

void SourceTrace::flush() {
  if (!line_ || (is_traced_ && changes_.empty())) return;
  const auto [file, line] = *line_;
  std::string effects;
  for (size_t index = 0; index < changes_.size(); ++index) {
    effects += index == 0 ? "" : ", ";
    effects += index == kMostChanges ? "..." : changes_[index].first + " = " + changes_[index].second;
  }
  const std::string_view text = line - 1 < lines_[file].size() ? trim(lines_[file][line - 1]) : "";
  const std::string place =
      file == 0 ? std::to_string(line) : fmt::format("{}:{}", object_.files[file].name, line);
  sink_(fmt::format("{:>5}  {}", place,
                    effects.empty() ? std::string(text) : fmt::format("{:<40} // {}", text, effects)));
  changes_.clear();
  is_traced_ = true;
}

}  // namespace lutra::api
