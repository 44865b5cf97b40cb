#include "cli/common.h"

namespace lutra::cli {

Status decrypt_command(const Arguments& arguments) {
  const SecretKey key = SecretKey::load(arguments.key);
  OutcomePrinter printer(arguments);
  Machine(arguments.machine).decrypt(key, Ciphertext::load(input_path(arguments.file)), std::ref(printer));
  return printer.status();
}

}  // namespace lutra::cli
