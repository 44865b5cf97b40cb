#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/debug/session.h"
#include "api/fields.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// Splits "WHAT if CONDITION".
std::pair<std::string, std::string> split_condition(std::string_view text) {
  const std::string padded = fmt::format(" {} ", text);
  const size_t at = std::min(padded.find(" if "), padded.find(" if("));
  if (at == std::string::npos) return {std::string(text), ""};
  const std::string_view view = padded;
  return {std::string(trim(view.substr(0, at))), std::string(trim(view.substr(at + 3)))};
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t/", 1));
  text = trim(text.substr(word.size()));
  return word;
}

std::vector<uint64_t> parse_counts(std::string_view text) {
  std::vector<uint64_t> counts;
  while (!trim(text).empty()) {
    const std::string_view word = take_word(text);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), counts.emplace_back());
    if (error != std::errc() || end != word.end() || counts.back() == 0) {
      throw Error(fmt::format("{} is not a positive whole number.", quote(word)));
    }
  }
  return counts;
}

uint64_t one_count(std::string_view text) {
  const std::vector<uint64_t> counts = parse_counts(text);
  if (counts.size() > 1) throw Error("One number is needed.");
  return counts.empty() ? 1 : counts[0];
}

Session::Session(const Program& program, const Values& values, std::ostream& out,
                 const MachineOptions& options)
    : target_(program, values, options), breakpoints_(target_), out_(out) {
  start("");
}

Session::Depth Session::depth() const {
  return {target_.machine().calls().size(),
          target_.source() != nullptr ? target_.source()->inlined_depth() : 0};
}

bool Session::is_in_view() const { return api::is_in_view(target_.object(), target_.machine().position()); }

/// A compiled program starts at its first line, once its arguments are in place.
void Session::restart() {
  target_.restart();
  while (!target_.machine().ended() && !is_in_view() && target_.machine().steps() < target_.max_steps())
    out_ << target_.step();
  breakpoints_.reset_watches();
}

void Session::require_running() const {
  if (target_.machine().ended()) throw Error("The program is not being run; \"run\" starts it again.");
}

bool Session::advance(const std::function<bool()>& arrived) {
  for (uint64_t steps = 1;; ++steps) {
    out_ << target_.step();
    std::string report = breakpoints_.check();
    if (interrupted_.exchange(false)) report += "Interrupted.\n";
    if (report.empty() && !target_.machine().ended()) {
      if (arrived()) return true;
      if (steps < target_.max_steps()) continue;
      report = fmt::format("Stopped after the limit of {} instructions; --max-steps raises it.\n", steps);
    }
    out_ << report;
    show_stop();
    return false;
  }
}

void Session::start(Text) {
  restart();
  show_stop();
}

void Session::run(Text) {
  restart();
  const std::string report = breakpoints_.check();
  if (report.empty() && !target_.machine().ended()) return resume("");
  out_ << report;
  show_stop();
}

void Session::resume(Text count) {
  require_running();
  // As in gdb, "continue N" passes the breakpoint that is here N - 1 times.
  if (const uint64_t passes = one_count(count) - 1; passes > 0) {
    for (const auto& [number, point] : breakpoints_.all()) {
      if (std::ranges::binary_search(point.instructions, target_.machine().position()))
        breakpoints_.at(number).ignored = passes;
    }
  }
  interrupted_ = false;
  advance([] { return false; });
}

void Session::repeat(Text count, bool over_calls, bool by_lines) {
  require_running();
  const auto line = [&] {
    const isa::Location& location = target_.object().code[target_.machine().position()].location;
    return std::pair(location.file, location.line);
  };
  interrupted_ = false;
  for (uint64_t left = one_count(count); left > 0; --left) {
    const Depth from = depth();
    const auto from_line = line();
    const auto arrived = [&] {
      if (!by_lines) return !over_calls || depth().first <= from.first;
      return is_in_view() && (!over_calls || depth() <= from) && (line() != from_line || depth() != from);
    };
    if (!advance(arrived)) return;
  }
  show_stop();
}

void Session::step(Text count) { repeat(count, false, target_.source() != nullptr); }
void Session::next(Text count) { repeat(count, true, target_.source() != nullptr); }
void Session::step_instruction(Text count) { repeat(count, false, false); }
void Session::next_instruction(Text count) { repeat(count, true, false); }

void Session::finish(Text) {
  require_running();
  const size_t frames = target_.backtrace().size() - target_.selected_frame();
  if (frames <= 1) throw Error("\"finish\" is not meaningful outside a call.");
  const Depth from = depth();
  interrupted_ = false;
  if (advance([&] { return depth() < from && is_in_view() && target_.backtrace().size() < frames; }))
    show_stop();
}

void Session::until(Text place) {
  require_running();
  const vm::Interpreter& machine = target_.machine();
  const std::vector<uint32_t> goals = place.empty() ? std::vector<uint32_t>() : target_.locate(place);
  const Depth from_depth = depth();
  const uint32_t from = machine.position();
  const auto arrived = [&] {
    if (depth() < from_depth) return is_in_view();
    if (!goals.empty()) return std::ranges::binary_search(goals, machine.position());
    const std::vector<isa::Instruction>& code = target_.object().code;
    return depth() == from_depth && machine.position() > from && is_in_view() &&
           (target_.source() == nullptr || code[machine.position()].location.line > code[from].location.line);
  };
  interrupted_ = false;
  if (advance(arrived)) show_stop();
}

void Session::add_breakpoint(Text arguments, bool is_temporary) {
  const auto [place, condition] = split_condition(arguments);
  if (place.empty()) require_running();
  out_ << breakpoints_.add(
      {.instructions = place.empty() ? std::vector{target_.machine().position()} : target_.locate(place),
       .condition = condition,
       .is_temporary = is_temporary});
}

void Session::watch(Text expression) {
  const auto [watched, condition] = split_condition(expression);
  if (watched.empty()) throw Error("An expression to watch is needed.");
  out_ << breakpoints_.add({.expression = watched, .condition = condition});
}

void Session::condition(Text arguments) {
  if (arguments.empty()) throw Error("A breakpoint's number is needed.");
  Breakpoint& point = breakpoints_.at(one_count(take_word(arguments)));
  point.condition = arguments;
}

void Session::ignore(Text arguments) {
  const uint64_t number = one_count(take_word(arguments));
  if (arguments.empty()) throw Error("A breakpoint's number and a count are needed.");
  const uint64_t count = arguments == "0" ? 0 : one_count(arguments);
  breakpoints_.at(number).ignored = count;
  out_ << fmt::format("Will ignore the next {} hits of breakpoint {}.\n", count, number);
}

std::vector<uint64_t> Session::chosen_breakpoints(Text numbers) const {
  std::vector<uint64_t> chosen = parse_counts(numbers);
  if (!chosen.empty()) return chosen;
  for (const auto& [number, point] : breakpoints_.all()) chosen.push_back(number);
  return chosen;
}

void Session::remove(Text numbers) {
  for (const uint64_t number : chosen_breakpoints(numbers)) breakpoints_.remove(number);
}

void Session::clear(Text place) {
  const uint32_t instruction = place.empty() ? target_.machine().position() : target_.locate(place).front();
  const size_t before = breakpoints_.all().size();
  for (const uint64_t number : chosen_breakpoints("")) {
    if (!std::ranges::binary_search(breakpoints_.at(number).instructions, instruction)) continue;
    breakpoints_.remove(number);
    out_ << fmt::format("Deleted breakpoint {}\n", number);
  }
  if (breakpoints_.all().size() == before) throw Error("No breakpoint there.");
}

void Session::enable(Text numbers) {
  for (const uint64_t number : chosen_breakpoints(numbers)) breakpoints_.at(number).is_enabled = true;
  breakpoints_.reset_watches();
}

void Session::disable(Text numbers) {
  for (const uint64_t number : chosen_breakpoints(numbers)) breakpoints_.at(number).is_enabled = false;
}

}  // namespace lutra::api
