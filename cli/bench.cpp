#include <fmt/core.h>

#include "cli/arguments.h"
#include "cli/console.h"

namespace lutra::cli {

Status bench_command(const Arguments& arguments) {
  bool needs_header = !arguments.json;
  Machine(arguments.machine).bench(arguments.operands, [&](const Latency& latency) {
    if (needs_header)
      print(fmt::format("{:<12}{:<11}{:>7}{:>10}{:>10}\n", "name", "backend", "threads", "ms", "cold ms"));
    needs_header = false;
    print(arguments.json
              ? to_json(latency) + "\n"
              : fmt::format("{:<12}{:<11}{:>7}{:>10.2f}{:>10.2f}\n", latency.name, name_of(latency.backend),
                            latency.threads, latency.ms, latency.cold_ms));
    flush_output();
  });
  return Status::Done;
}

}  // namespace lutra::cli
