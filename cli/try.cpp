#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status try_command(const Arguments& arguments) {
  protect_sources(arguments);
  const Program program = load_program(arguments);
  ReportFile stats(arguments.stats, arguments.force);
  ProgressBar bar;
  RunOptions options = arguments.run;
  options.progress = bar.callback();
  OutcomePrinter printer(arguments);
  const auto sink = [&](const Outcome& outcome) {
    bar.erase();
    printer(outcome);
  };
  const Statistics statistics =
      Machine(arguments.machine).try_out(program, read_values(arguments, arguments.operands), sink, options);
  flush_output();
  log_message(fmt::format("The encrypted run took {} on {} thread{}: {} blind rotations, {} CMuxes.",
                          format_duration(statistics.seconds), statistics.threads,
                          statistics.threads == 1 ? "" : "s", statistics.blind_rotations, statistics.cmuxes));
  stats.write(to_json(statistics) + "\n");
  return printer.status();
}

}  // namespace lutra::cli
