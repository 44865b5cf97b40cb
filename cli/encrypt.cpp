#include "cli/common.h"

namespace lutra::cli {

Status encrypt_command(const Arguments& arguments) {
  protect_sources(arguments);
  const std::optional<SealedProgram> sealed = load_sealed(arguments);
  const Program program = sealed ? sealed->interface() : load_program(arguments);
  const EncryptionKey key = load_encryption_key(arguments.key);
  Destination destination(arguments.output, arguments.force);
  Machine(arguments.machine)
      .encrypt(program, key, read_values(arguments, arguments.operands), destination,
               {.partial = arguments.partial});
  return Status::Done;
}

}  // namespace lutra::cli
