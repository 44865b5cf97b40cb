#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "api/debug/expression.h"
#include "api/debug/session.h"
#include "api/describe.h"
#include "api/fields.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

constexpr uint32_t kListedLines = 10;

/// Takes a leading "/x" off `text`.
char take_format(std::string_view& text) {
  if (!text.starts_with('/')) return 0;
  const std::string_view word = take_word(text);
  if (word.size() != 2) throw Error(fmt::format("Undefined output format {}.", quote(word.substr(1))));
  return word[1];
}

std::string call_line(const Target& target, size_t number, const Target::Call& call) {
  return fmt::format("#{}  {} at {}:{}\n", number, call.routine, target.object().files[call.file].name,
                     call.line);
}

}  // namespace

std::string Session::source_line(uint32_t file, uint32_t line) const {
  const std::vector<std::string_view>& lines = target_.lines_of(file);
  return fmt::format("{}\t{}\n", line, line - 1 < lines.size() ? lines[line - 1] : "");
}

std::string Session::shown(const Display& display) const {
  const Datum datum = evaluate_expression(target_, display.expression, target_.machine().position());
  return fmt::format("{} = {}\n", display.expression, format_datum(target_, datum, display.format));
}

void Session::show_stop() {
  listed_.reset();
  if (target_.machine().ended()) return show_end();
  const isa::Location& location = target_.object().code[target_.machine().position()].location;
  if (location.file != 0) out_ << target_.object().files[location.file].name << ':';
  out_ << source_line(location.file, location.line);
  for (const auto& [number, display] : displays_) show_display(number, display);
}

void Session::show_end() {
  const vm::Interpreter& machine = target_.machine();
  if (machine.fault()) {
    out_ << describe_fault(target_.object(), *machine.fault()).message << '\n';
    return;
  }
  out_ << fmt::format("The program ended after {} instructions.\n", machine.steps());
  Outcome outcome;
  for (size_t index = 0; const isa::Variable& variable : target_.object().variables) {
    if (is_output(variable.storage))
      outcome.outputs.push_back(decode(field_of(variable), machine.memory()[index]));
    ++index;
  }
  out_ << to_string(outcome);
}

void Session::show_display(uint64_t number, const Display& display) {
  try {
    out_ << fmt::format("{}: {}", number, shown(display));
  } catch (const Error& error) {
    out_ << fmt::format("{}: {} = <{}>\n", number, display.expression, error.what());
  }
}

void Session::print(Text expression) {
  const char format = take_format(expression);
  out_ << shown({std::string(expression), format});
}

void Session::display(Text expression) {
  const char format = take_format(expression);
  if (expression.empty()) {
    for (const auto& [number, display] : displays_) show_display(number, display);
    return;
  }
  const Display display = {std::string(expression), format};
  out_ << fmt::format("{}: {}", next_display_, shown(display));
  displays_[next_display_++] = display;
}

void Session::undisplay(Text numbers) {
  if (numbers.empty()) displays_.clear();
  for (const uint64_t number : parse_counts(numbers)) {
    if (displays_.erase(number) == 0) throw Error(fmt::format("No display number {}.", number));
  }
}

/// Those that the program writes: the others stay 0.
void Session::show_registers(bool only_secrets) {
  const uint32_t position = target_.machine().position();
  const isa::Object& object = target_.object();
  std::set<uint32_t> written;
  for (const isa::Instruction& instruction : object.code) {
    if (instruction.destination.is_register()) written.insert(instruction.destination.register_index());
  }
  for (const uint32_t index : written) {
    const isa::Operand reg = object.register_at(index);
    const Datum datum = read_register(target_, reg);
    if (only_secrets && !datum.has_secret()) continue;
    std::set<std::string> aliases;
    for (const isa::Symbol& symbol : object.symbols) {
      if (symbol.kind == isa::Symbol::Kind::Label || symbol.value != reg.value) continue;
      if (target_.find_register(symbol.name, position) == reg) aliases.insert(symbol.name);
    }
    out_ << fmt::format("{:<3} {:<7} {}", isa::register_name(object, reg), format_elements(datum, 'x'),
                        format_datum(target_, datum));
    for (const std::string& alias : aliases) out_ << "  " << alias;
    out_ << '\n';
  }
}

void Session::show_variables(bool only_secrets) {
  const std::vector<isa::Variable>& variables = target_.object().variables;
  for (uint32_t index = 0; index < variables.size(); ++index) {
    if (variables[index].storage == isa::Storage::Const) continue;
    const Datum datum = read_variable(target_, index);
    if (!only_secrets || datum.has_secret())
      out_ << fmt::format("{} = {}\n", variables[index].name, format_datum(target_, datum));
  }
}

void Session::show_source_variables(bool are_global, bool only_secrets) {
  const SourceState& source = *target_.source();
  const std::vector<SourceFrame> frames = source.frames();
  if (!are_global && target_.selected_frame() >= frames.size()) return;
  const SourceFrame* frame = are_global ? nullptr : &frames[target_.selected_frame()];
  const SourceValues values(target_.object(), target_.machine(), target_.secrecy());
  for (const uint32_t index : source.variables_of(frame)) {
    const isa::DebugVariable& variable = source.info().variables[index];
    try {
      const Datum datum =
          values.read({variable.type, source.whereabouts_of(index, are_global ? 0 : frame->depth)});
      if (!only_secrets || datum.has_secret())
        out_ << fmt::format("{} = {}\n", variable.name, format_datum(target_, datum));
    } catch (const Error& error) {
      out_ << fmt::format("{} = <{}>\n", variable.name, error.what());
    }
  }
}

void Session::info(Text topic) {
  const std::string_view word = take_word(topic);
  const auto is = [&](std::string_view name) { return !word.empty() && name.starts_with(word); };
  if (is("breakpoints") || is("watchpoints")) {
    out_ << breakpoints_.table();
  } else if (is("registers")) {
    if (topic.empty()) show_registers(false);
    while (!topic.empty()) print(take_word(topic));
  } else if (target_.source() != nullptr && (is("variables") || is("locals") || is("args"))) {
    show_source_variables(is("variables"), false);
  } else if (is("variables") || is("locals")) {
    show_variables(false);
  } else if (is("secrets")) {
    if (target_.secrecy() == nullptr)
      throw Error("A run would refuse this program, so its secrets are unknown.");
    if (target_.source() != nullptr) {
      for (const bool are_global : {false, true}) show_source_variables(are_global, true);
      return;
    }
    show_registers(true);
    show_variables(true);
  } else if (is("display")) {
    display("");
  } else if (is("frame") || is("line")) {
    frame("");
  } else if (is("stack")) {
    backtrace("");
  } else {
    throw Error(
        "\"info\" takes breakpoints, registers, variables, locals, secrets, display, frame or stack.");
  }
}

void Session::list(Text place) {
  const std::vector<isa::Instruction>& code = target_.object().code;
  const auto around = [](uint32_t file, uint64_t line) {
    return std::pair<uint32_t, uint32_t>(
        file, std::clamp<uint64_t>(line, kListedLines / 2 + 1, UINT32_MAX) - kListedLines / 2);
  };
  uint64_t count = kListedLines;
  if (!place.empty() && place.find_first_not_of("0123456789, ") == std::string_view::npos) {
    std::string numbers(place);
    std::ranges::replace(numbers, ',', ' ');
    const std::vector<uint64_t> range = parse_counts(numbers);
    if (range.empty() || range.back() < range.front()) throw Error("A line, or FIRST,LAST, is needed.");
    listed_ = around(0, range.front());
    if (range.size() > 1) {
      listed_->second = std::min<uint64_t>(range.front(), UINT32_MAX);
      count = range.back() - range.front() + 1;
    }
  } else if (!place.empty() || !listed_) {
    const uint32_t instruction = place.empty() ? target_.machine().position() : target_.locate(place).front();
    listed_ = instruction < code.size()
                  ? around(code[instruction].location.file, code[instruction].location.line)
                  : around(0, 1);
  }
  auto& [file, line] = *listed_;
  const size_t lines = target_.lines_of(file).size();
  if (line > lines) {
    throw Error(fmt::format("Line {} is out of range; {} has {} lines.", line,
                            target_.object().files[file].name, lines));
  }
  for (; count > 0 && line <= lines; --count) out_ << source_line(file, line++);
}

void Session::disassemble(Text) {
  const std::vector<isa::Instruction>& code = target_.object().code;
  const uint32_t position = target_.machine().position();
  const uint32_t first = position - std::min(position, kListedLines / 2);
  for (uint32_t index = first; index < std::min<size_t>(first + kListedLines, code.size()); ++index) {
    out_ << fmt::format("{:2} {:>5}  {}\n", index == position ? "=>" : "", index,
                        isa::disassemble(target_.object(), code[index]));
  }
}

void Session::backtrace(Text) {
  const std::vector<Target::Call> calls = target_.backtrace();
  if (calls.empty()) throw Error("No stack.");
  for (size_t number = 0; number < calls.size(); ++number) out_ << call_line(target_, number, calls[number]);
}

void Session::show_frame(size_t number) {
  std::vector<Target::Call> calls = target_.backtrace();
  if (calls.empty()) throw Error("No stack.");
  if (number >= calls.size()) throw Error("No such frame.");
  if (number == 0 && target_.source() == nullptr)
    calls[0].routine = target_.routine_of(target_.machine().position());
  target_.select_frame(number);
  out_ << call_line(target_, number, calls[number]) << source_line(calls[number].file, calls[number].line);
}

void Session::frame(Text number) {
  show_frame(number.empty() ? target_.selected_frame() : number == "0" ? 0 : one_count(number));
}
void Session::up(Text count) { show_frame(target_.selected_frame() + one_count(count)); }
void Session::down(Text count) { show_frame(target_.selected_frame() - one_count(count)); }

}  // namespace lutra::api
