#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status sim_command(const Arguments& arguments) {
  const Program program = load_program(arguments);
  SimulateOptions options = {.fold = arguments.run.fold};
  if (arguments.trace) {
    options.trace = [](std::string_view line) {
      flush_output();
      log_message(line);
    };
  }
  OutcomePrinter printer(arguments);
  const std::vector<BoundedLoop> loops =
      Machine(arguments.machine)
          .simulate(program, read_values(arguments, arguments.operands), std::ref(printer), options);
  if (arguments.verbose) {
    flush_output();
    for (const BoundedLoop& loop : loops) {
      log_message(fmt::format("{}:{}: loop's highest count {} (bound {})", loop.file, loop.line, loop.highest,
                              loop.bound));
    }
  }
  return printer.status();
}

}  // namespace lutra::cli
