#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status params_command(const Arguments& arguments) {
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
