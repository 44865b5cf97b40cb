// Finds the largest of three bytes under encryption, through the public API alone.
#include <lutra/lutra.h>

#include <iostream>

int main() try {
  const lutra::Program program = lutra::Program::assemble(R"(
      .input  u8 v[3]
      .output u8 best
      next:   ld   r1, v[r0]
              max  r2, r2, r1
              add  r0, r0, 1
              blt  r0, len(v), next
              st   best, r2
  )");
  const lutra::Machine machine;
  const lutra::Keys keys = machine.generate_keys();

  lutra::Destination inputs;
  lutra::Destination result;
  machine.encrypt(program, keys.secret_key, lutra::Values().set("v", {4, 9, 2}), inputs);
  machine.run(program, keys.server_key, {inputs.ciphertext()}, {}, result);
  machine.decrypt(keys.secret_key, result.ciphertext(),
                  [](const lutra::Outcome& outcome) { std::cout << to_string(outcome); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
