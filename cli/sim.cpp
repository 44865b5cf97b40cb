#include <fmt/core.h>

#include <cstdio>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status sim_command(const Arguments& arguments) {
  const Program program = load_program(arguments);
  SimulateOptions options = {.fold = arguments.run.fold};
  // JSON and CSV must stay readable.
  options.print = [to_output = !arguments.json && !arguments.csv](std::string_view text) {
    if (to_output) return print(text);
    flush_output();
    std::fwrite(text.data(), 1, text.size(), stderr);
  };
  if (arguments.trace) {
    options.trace = [](std::string_view line) {
      flush_output();
      log_message(line);
    };
  }
  OutcomePrinter printer(arguments);
  const Machine machine(arguments.machine);
  const Values values = read_values(arguments, arguments.operands);
  std::vector<BoundedLoop> loops;
  if (arguments.sealed) {
    const SealedSimulation found =
        machine.simulate_sealed(program, values, std::ref(printer), options, arguments.size_class);
    loops = found.loops;
    flush_output();
    log_message(fmt::format("sealed in class {}, it needs {} cycle{}", name_of(found.size_class),
                            found.cycles, found.cycles == 1 ? "" : "s"));
  } else {
    loops = machine.simulate(program, values, std::ref(printer), options);
  }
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
