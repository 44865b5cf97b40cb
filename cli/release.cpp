#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status release_command(const Arguments& arguments) {
  protect_sources(arguments);
  const Machine machine(arguments.machine);
  const Ciphertext result = Ciphertext::load(input_path(arguments.file));
  const ServerKey key = machine.load_server_key(arguments.key);
  ProgressBar bar;
  machine.write_release(arguments.output, key, result,
                        {.names = arguments.operands, .progress = bar.callback()}, arguments.force);
  return Status::Done;
}

}  // namespace lutra::cli
