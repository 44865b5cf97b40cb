#include "runtime/laurent/bootstrap_key.h"

#include <bit>
#include <cmath>

#include "runtime/laurent/encryption.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

/// Slots to coefficients comes last, when two primes are enough, so its keys are small and quick.
constexpr KeyBasis kLastBasis = {2, 2};

unsigned block_count(const Parameters& parameters) {
  const unsigned stride = SlotShape(parameters).stride;
  return (parameters.small_dimension + stride - 1) / stride;
}

}  // namespace

SwitchingKeys::SwitchingKeys(const Chain& chain) : square{chain.full(), 0} {
  const SlotShape shape(chain.parameters());
  const uint64_t order = 2 * uint64_t{shape.degree};
  // If p = 3 modulo 4, the terms to be kept are integers already, and the map by p itself would double them.
  uint64_t power = chain.parameters().prime;
  if (shape.rows == 1) power = power * power % order;
  for (; power != 1; power = power * power % order) {
    frobenius.push_back({chain.full(), static_cast<unsigned>(power)});
  }
  baby_steps = std::bit_floor(static_cast<unsigned>(std::sqrt(shape.row_length())));
  baby = {kLastBasis, shape.rotation(1)};
  giant = {kLastBasis, shape.rotation(baby_steps)};
  if (shape.rows == 2) reflection = {kLastBasis, shape.reflection()};
}

std::vector<SwitchingKey*> SwitchingKeys::list() {
  std::vector<SwitchingKey*> keys = {&square, &baby, &giant};
  if (reflection) keys.push_back(&*reflection);
  for (SwitchingKey& key : frobenius) keys.push_back(&key);
  return keys;
}

void BootstrapKey::write(files::Writer& writer, const Parameters& parameters,
                         std::span<const int8_t> bgv_secret, std::span<const int8_t> small_secret) {
  const RnsRing ring(parameters);
  const BgvSecret secret(ring, bgv_secret);
  SwitchingKeys outlines(ring);
  for (const SwitchingKey* key : outlines.list()) secret.write_key(writer, *key);
  const size_t stride = SlotShape(parameters).stride;
  for (size_t first = 0; first < small_secret.size(); first += stride) {
    // X^-j is -X^(N - j), and a polynomial of the whole ring is the same in every slot.
    Guarded<int32_t> block(parameters.degree);
    block[0] = int32_t{small_secret[first]};
    for (size_t j = 1; j < stride && first + j < small_secret.size(); ++j) {
      block[parameters.degree - j] = -small_secret[first + j];
    }
    secret.write_ciphertext(writer, block);
  }
  SwitchBack::write(writer, parameters, bgv_secret, small_secret);
}

BootstrapKey::BootstrapKey(const Parameters& parameters)
    : ring(parameters), slots(parameters), switching(ring) {
  for (unsigned k = 0; k < block_count(parameters); ++k) blocks.push_back(fresh_outline(ring));
}

BootstrapKey::BootstrapKey(files::Reader& reader, const Parameters& parameters) : BootstrapKey(parameters) {
  for (SwitchingKey* key : switching.list()) read_switching_key(reader, ring, *key);
  for (Ciphertext& block : blocks) block = read_ciphertext(reader, ring);
  switch_back = SwitchBack(reader, ring);
}

KeySize key_switch_size(const KeySwitchShape& shape) {
  return {sizeof(Seed) + shape.rows() * shape.to.degree * sizeof(uint32_t),
          shape.rows() * shape.to.words() * sizeof(uint32_t)};
}

KeySize bootstrap_key_size(const Parameters& parameters) {
  const Chain chain(parameters);
  KeySize size = key_switch_size(switch_back_shape(parameters));
  size.memory_bytes = 2 * size.memory_bytes + uint64_t{chain.size()} * chain.degree() * sizeof(Factor);
  const auto add_encryptions = [&](size_t count, KeyBasis basis) {
    size.file_bytes += count * encryption_bytes(chain, basis);
    size.memory_bytes += count * 2 * (basis.primes + basis.special) * chain.degree() * sizeof(uint64_t);
  };
  SwitchingKeys outlines(chain);
  for (const SwitchingKey* key : outlines.list())
    add_encryptions(chain.digits(key->basis).size(), key->basis);
  add_encryptions(block_count(parameters), {chain.full().primes});
  return size;
}

}  // namespace lutra::runtime::laurent
