#include "runtime/core/modulus_switch.h"

#include <bit>

namespace lutra::runtime {

uint32_t switch_modulus(std::span<const uint32_t> ciphertext, unsigned degree, unsigned stride,
                        uint32_t* turns, Distribution key) {
  const unsigned turn_shift = 31 - std::countr_zero(degree);
  const uint32_t step = stride << turn_shift;
  int64_t drift = 0;
  for (const uint32_t mask : ciphertext.first(ciphertext.size() - 1)) {
    const uint32_t rounded = (mask + step / 2) & -step;
    drift += static_cast<int32_t>(rounded - mask);
    *turns++ = rounded >> turn_shift;
  }
  drift /= key == Distribution::BlockBinary ? kKeyBlock + 1 : 2;
  return ((ciphertext.back() + static_cast<uint32_t>(drift)) & -step) >> turn_shift;
}

}  // namespace lutra::runtime
