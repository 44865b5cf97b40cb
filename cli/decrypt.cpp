#include "cli/common.h"

namespace lutra::cli {

Status decrypt_command(const Arguments& arguments) {
  const SecretKey key = SecretKey::load(arguments.key);
  const Ciphertext result = Ciphertext::load(input_path(arguments.file));
  std::optional<Beside> beside;
  if (!arguments.beside.empty()) beside.emplace(input_path(arguments.beside), result);
  OutcomePrinter printer(arguments, std::move(beside));
  Machine(arguments.machine).decrypt(key, result, std::ref(printer));
  return printer.status();
}

}  // namespace lutra::cli
