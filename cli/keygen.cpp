#include "cli/arguments.h"

namespace lutra::cli {

Status keygen_command(const Arguments& arguments) {
  const Machine machine(arguments.machine);
  if (arguments.quorum.trustees > 0) {
    machine.write_trustee_keys(arguments.output, arguments.quorum, arguments.backends, arguments.force);
  } else {
    machine.write_keys(arguments.output, arguments.backends, arguments.force);
  }
  return Status::Done;
}

}  // namespace lutra::cli
