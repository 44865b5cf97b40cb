#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status params_command(const Arguments& arguments) {
  if (arguments.search) {
    const ParameterSet found = search_parameters(arguments.log2_failure, arguments.depth);
    log_message(summary_of(found));
    print(to_json(found) + "\n");
    return Status::Done;
  }
  for (const ParameterSet& parameters : parameter_sets()) {
    if (arguments.json) {
      print(to_json(parameters) + "\n");
      continue;
    }
    print(summary_of(parameters) + "\n");
    for (const auto& [name, value] : parameters.values) print(fmt::format("  {:<26}{:g}\n", name, value));
  }
  return Status::Done;
}

}  // namespace lutra::cli
