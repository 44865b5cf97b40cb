#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <sstream>

#include "cli/common.h"
#include "cli/console.h"
#include "lutra/debugger.h"
#include "lutra/error.h"

namespace lutra::cli {
namespace {

/// While one exists, Ctrl-C stops the program being debugged and not the debugger.
class InterruptHandler {
 public:
  explicit InterruptHandler(Debugger& debugger) {
    debugger_ = &debugger;
    std::signal(SIGINT, [](int) { debugger_.load()->interrupt(); });
  }
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler() { std::signal(SIGINT, SIG_DFL); }

 private:
  static inline std::atomic<Debugger*> debugger_ = nullptr;
};

}  // namespace

Status debug_command(const Arguments& arguments) {
  const Program program = load_program(arguments);
  std::ostringstream shown;
  Debugger debugger(program, read_values(arguments, arguments.operands), shown, arguments.machine);
  const auto show = [&](std::string_view prompt) {
    print(std::move(shown).str());
    print(prompt);
    flush_output();
  };
  const bool is_interactive = ::isatty(STDIN_FILENO) == 1;
  std::optional<InterruptHandler> handler;
  if (is_interactive) handler.emplace(debugger);
  for (std::string line;;) {
    show(is_interactive ? "(lutra) " : "");
    if (!std::getline(std::cin, line)) break;
    try {
      if (!debugger.execute(line)) return Status::Done;
    } catch (const Error& error) {
      show("");
      log_message(error.what());
    }
  }
  if (is_interactive) print("quit\n");
  return Status::Done;
}

}  // namespace lutra::cli
