#include "lutra/debugger.h"

#include <fmt/format.h>

#include "api/debug/session.h"
#include "api/fields.h"
#include "lutra/error.h"

namespace lutra {
namespace {

using api::Session;

/// What an empty line after the command does.
enum class Repeat : uint8_t { Nothing, Same, WithoutArguments };

struct DebugCommand {
  std::string_view name;
  std::string_view aliases;  ///< Each between blanks. They win over the prefixes of other names.
  void (Session::*action)(std::string_view);
  Repeat repeat;
  std::string_view arguments;
  std::string_view help;
};

// clang-format off
constexpr auto kDebugCommands = std::to_array<DebugCommand>({
  {"run",         " r ",          &Session::run,       Repeat::Nothing, "",                 "start again, and go on to a breakpoint"},
  {"start",       " starti ",     &Session::start,     Repeat::Nothing, "",                 "start again, and stop before the first instruction"},
  {"continue",    " c fg ",       &Session::resume,    Repeat::Same,    "[N]",              "go on to the next breakpoint, or the Nth hit of this one"},
  {"step",        " s ste ",      &Session::step,      Repeat::Same,    "[N]",              "run one instruction, or one line of a compiled program; or N"},
  {"next",        " n ne nex ",   &Session::next,      Repeat::Same,    "[N]",              "likewise, taking a whole call as one"},
  {"stepi",       " si ",  &Session::step_instruction, Repeat::Same,    "[N]",              "run one instruction, or N"},
  {"nexti",       " ni ",  &Session::next_instruction, Repeat::Same,    "[N]",              "likewise, taking a whole call as one"},
  {"finish",      "",             &Session::finish,    Repeat::Same,    "",                 "go on until this call returns"},
  {"until",       " u advance ",  &Session::until,     Repeat::Same,    "[PLACE]",          "go on to PLACE, or past this instruction and so out of a loop"},
  {"break",       " b ",          &Session::set_break, Repeat::Nothing, "[PLACE] [if EXPR]", "stop at a LINE, FILE:LINE, LABEL, FUNCTION or *INSTRUCTION"},
  {"tbreak",      "",   &Session::set_temporary_break, Repeat::Nothing, "[PLACE] [if EXPR]", "likewise, once"},
  {"watch",       "",             &Session::watch,     Repeat::Nothing, "EXPR [if EXPR]",   "stop when its value changes"},
  {"condition",   "",             &Session::condition, Repeat::Nothing, "N [EXPR]",         "set or remove a breakpoint's condition"},
  {"ignore",      "",             &Session::ignore,    Repeat::Nothing, "N COUNT",          "pass a breakpoint COUNT times"},
  {"delete",      " d ",          &Session::remove,    Repeat::Nothing, "[N...]",           "remove breakpoints; all, if none is named"},
  {"clear",       "",             &Session::clear,     Repeat::Nothing, "[PLACE]",          "remove the breakpoints at a place"},
  {"disable",     " dis ",        &Session::disable,   Repeat::Nothing, "[N...]",           "turn breakpoints off"},
  {"enable",      "",             &Session::enable,    Repeat::Nothing, "[N...]",           "turn them on again"},
  {"print",       " p x ",        &Session::print,     Repeat::Same,    "[/F] EXPR",        "show a value, and if it is secret; F is x, o, t, d, u, c, s, or f for fixed point"},
  {"display",     "",             &Session::display,   Repeat::Nothing, "[/F] [EXPR]",      "print it at every stop"},
  {"undisplay",   "",             &Session::undisplay, Repeat::Nothing, "[N...]",           "stop doing so"},
  {"info",        " i ",          &Session::info,      Repeat::Same,    "TOPIC",            "breakpoints, registers, variables, locals, secrets, display, frame or stack"},
  {"list",        " l ",          &Session::list, Repeat::WithoutArguments, "[PLACE | FIRST,LAST]", "show source"},
  {"disassemble", "",             &Session::disassemble, Repeat::Nothing, "",               "show the instructions around this one, with macros expanded"},
  {"backtrace",   " bt where ",   &Session::backtrace, Repeat::Same,    "",                 "show the calls that led here"},
  {"frame",       " f ",          &Session::frame,     Repeat::Same,    "[N]",              "show where the program is, or look at the variables of call N"},
  {"up",          "",             &Session::up,        Repeat::Same,    "[N]",              "look at the caller's"},
  {"down",        "",             &Session::down,      Repeat::Same,    "[N]",              "and back"},
  {"help",        "",             nullptr,             Repeat::Nothing, "[COMMAND]",        "show this"},
  {"quit",        " exit ",       nullptr,             Repeat::Nothing, "",                 "leave"},
});
// clang-format on

const DebugCommand& find_command(std::string_view word) {
  std::vector<std::string_view> names;
  const DebugCommand* found = nullptr;
  for (const DebugCommand& command : kDebugCommands) {
    if (command.name == word || command.aliases.find(fmt::format(" {} ", word)) != std::string_view::npos)
      return command;
    if (!command.name.starts_with(word)) continue;
    names.push_back(command.name);
    found = &command;
  }
  if (names.empty()) throw Error(fmt::format("Undefined command: {}. Try \"help\".", api::quote(word)));
  if (names.size() > 1)
    throw Error(fmt::format("Ambiguous command {}: {}.", api::quote(word), fmt::join(names, ", ")));
  return *found;
}

std::string help_line(const DebugCommand& command) {
  return fmt::format("{:<28}{}\n", fmt::format("{} {}", command.name, command.arguments), command.help);
}

}  // namespace

class Debugger::Commands {
 public:
  Commands(const Program& program, const Values& values, std::ostream& out, const MachineOptions& options)
      : session_(program, values, out, options), out_(out) {}

  bool execute(std::string_view typed) {
    if (api::trim(typed).starts_with('#')) return true;
    const std::string line = api::trim(typed).empty() ? repeated_ : std::string(typed);
    repeated_.clear();
    if (line.empty()) return true;
    std::string_view arguments = line;
    const DebugCommand& command = find_command(api::take_word(arguments));
    if (command.name == "quit") return false;
    if (command.action == nullptr) {
      help(arguments);
    } else {
      (session_.*command.action)(arguments);
    }
    if (command.repeat != Repeat::Nothing) repeated_ = command.repeat == Repeat::Same ? line : command.name;
    return true;
  }

  void interrupt() noexcept { session_.interrupt(); }

 private:
  void help(std::string_view name) {
    if (!name.empty()) {
      out_ << help_line(find_command(name));
      return;
    }
    for (const DebugCommand& command : kDebugCommands) out_ << help_line(command);
    out_ << "A command may be cut short, and an empty line repeats the last one.\n";
  }

  Session session_;
  std::ostream& out_;
  std::string repeated_;
};

Debugger::Debugger(const Program& program, const Values& values, std::ostream& out,
                   const MachineOptions& options)
    : commands_(std::make_unique<Commands>(program, values, out, options)) {}

Debugger::~Debugger() = default;

bool Debugger::execute(std::string_view line) { return commands_->execute(line); }

void Debugger::interrupt() noexcept { commands_->interrupt(); }

}  // namespace lutra
