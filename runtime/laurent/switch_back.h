#pragma once

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/laurent/bgv.h"

namespace lutra::runtime::laurent {

/// An LWE ciphertext under the small key, masks and then body, in units of 2^-32.
using Lwe = std::vector<uint32_t>;

/// From BGV to LWE under the small key. The paper switches keys under BGV's modulus, where a secret of 1,024
/// coefficients could be read off the key. Here the modulus comes down to 2^32 first.
class SwitchBack {
 public:
  static void write(files::Writer& writer, const Parameters& parameters, std::span<const int8_t> bgv_secret,
                    std::span<const int8_t> small_secret);

  /// For a rehearsal.
  SwitchBack() = default;

  SwitchBack(files::Reader& reader, const Chain& chain);

  /// Encryptions of m / p for each of the `count` coefficients m at multiples of N / `count`, which is at
  /// most the small key's dimension. The plaintext modulus of `x` is p. A rehearsal gives none.
  std::vector<Lwe> apply(const RnsRing& ring, const Ciphertext& x, unsigned count) const;

 private:
  /// The mask and the body, of the small key's degree, that `masks` times the BGV secret switches to.
  std::array<Lwe, 2> switch_masks(const Chain& chain, std::span<const uint32_t> masks) const;

  /// Sums of products stay so far below the chain's first prime that they are exact modulo it.
  std::optional<Ntt> ntt_;
  Buffer<uint64_t> rows_;
};

}  // namespace lutra::runtime::laurent
