#include "cli/arguments.h"

namespace lutra::cli {

Status keygen_command(const Arguments& arguments) {
  Machine(arguments.machine).write_keys(arguments.output, arguments.backends, arguments.force);
  return Status::Done;
}

}  // namespace lutra::cli
