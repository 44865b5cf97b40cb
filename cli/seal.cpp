#include <fmt/core.h>

#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status seal_command(const Arguments& arguments) {
  protect_sources(arguments);
  const Program program = load_program(arguments);
  const SealedProgram sealed =
      Machine(arguments.machine).seal(program, load_encryption_key(arguments.key), arguments.size_class);
  sealed.save(arguments.output, arguments.force);
  log_message(fmt::format("sealed in class {}", name_of(sealed.size_class())));
  return Status::Done;
}

}  // namespace lutra::cli
