#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "lutra/lutra.h"
#include "tests/files/support.h"

namespace lutra::test {

inline const Machine& machine() {
  static const Machine shared;
  return shared;
}

inline const Keys& keys() {
  static const Keys shared = machine().generate_keys();
  return shared;
}

inline Values values_of(std::initializer_list<std::string_view> assignments) {
  Values values;
  for (const std::string_view assignment : assignments) values.parse(assignment);
  return values;
}

inline std::string simulated(const Program& program, const Values& values, Format format = Format::Json,
                             const SimulateOptions& options = {}) {
  std::string text;
  machine().simulate(
      program, values, [&](const Outcome& outcome) { text += to_string(outcome, format); }, options);
  return text;
}

inline Ciphertext encrypted(const Program& program, const Values& values,
                            const EncryptionKey& key = keys().secret_key) {
  Destination inputs;
  machine().encrypt(program, key, values, inputs, {.partial = true});
  return inputs.ciphertext();
}

inline Ciphertext evaluated(const Program& program, const std::vector<Ciphertext>& inputs,
                            const Values& publics = {}, const RunOptions& options = {}) {
  Destination result;
  machine().run(program, keys().server_key, inputs, publics, result, options);
  return result.ciphertext();
}

inline std::string decrypted(const Ciphertext& result, const SecretKey& key = keys().secret_key) {
  std::string text;
  machine().decrypt(key, result, [&](const Outcome& outcome) { text += to_string(outcome, Format::Json); });
  return text;
}

}  // namespace lutra::test
