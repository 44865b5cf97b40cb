#pragma once

#include "runtime/core/key_switch.h"
#include "runtime/laurent/switch_back.h"

namespace lutra::runtime::laurent {

/// The switching keys of a bootstrap. They start as outlines: each has its basis and power, and no digits.
struct SwitchingKeys {
  explicit SwitchingKeys(const Chain& chain);

  /// In the order of the files.
  std::vector<SwitchingKey*> list();

  SwitchingKey square;
  std::vector<SwitchingKey> frobenius;  ///< Each halves the degree, from the whole ring to the subring of Y.

  /// Slots to coefficients moves by one place, by `baby_steps` places, and between the rows if there are two.
  unsigned baby_steps;
  SwitchingKey baby;
  SwitchingKey giant;
  std::optional<SwitchingKey> reflection;
};

/// All that the server needs to bootstrap ciphertexts under the small key.
struct BootstrapKey {
  static void write(files::Writer& writer, const Parameters& parameters, std::span<const int8_t> bgv_secret,
                    std::span<const int8_t> small_secret);

  /// For a rehearsal, which follows the noise and the primes through a bootstrap and computes nothing else.
  explicit BootstrapKey(const Parameters& parameters);

  BootstrapKey(files::Reader& reader, const Parameters& parameters);

  BootstrapKey(const BootstrapKey&) = delete;
  BootstrapKey& operator=(const BootstrapKey&) = delete;

  RnsRing ring;
  Slots slots;
  SwitchingKeys switching;
  Bgv bgv{ring, switching.square};

  /// The small key s in blocks of `slots.stride`: block k holds the sum of s[k stride + j] X^-j in every
  /// slot.
  std::vector<Ciphertext> blocks;

  SwitchBack switch_back;
};

struct KeySize {
  uint64_t file_bytes = 0;
  uint64_t memory_bytes = 0;
};

KeySize bootstrap_key_size(const Parameters& parameters);

/// What write_key_switch writes, and what that takes once read.
KeySize key_switch_size(const KeySwitchShape& shape);

}  // namespace lutra::runtime::laurent
