#include "runtime/lhe/prepared_keys.h"

#include <cmath>

namespace lutra::runtime::lhe {

PreparedKeys::PreparedKeys(files::Reader& reader, const Parameters& checked)
    : parameters(checked),
      key_switch(reader, key_switch_shape(checked)),
      rotation(reader, rotation_shape(checked), checked.small_dimension / checked.step_bits),
      trace(reader, kRing, checked.trace),
      expansion(reader, kRing, checked.expansion, kFirstFineStage),
      scheme_switch(reader, kRing, checked.scheme_switch) {}

void PreparedKeys::fill(Selector& selector, unsigned level, const Leaf& ciphertext) const {
  scheme_switch.fill_level(selector_shape(parameters), level, ciphertext.coefficients.data(),
                           selector.spectra.data());
}

Guarded<int8_t> small_key(const SecretKey& secret) {
  const Parameters& parameters = secret.parameters();
  return secret.derive("lhe.lwe", parameters.small_dimension, parameters.small_distribution());
}

void write_key(const SecretKey& secret, files::Writer& writer) {
  const Parameters& parameters = secret.parameters();
  const GlweKey& ring = secret.ring_key();
  const Guarded<int8_t> small = small_key(secret);
  const double sigma = std::exp2(parameters.ring_log2_sigma);
  write_key_switch(writer, key_switch_shape(parameters), ring.coefficients(), small,
                   std::exp2(parameters.small_log2_sigma));
  write_rotation_key(writer, ring, sigma, rotation_shape(parameters), small);
  Automorphisms::write(writer, ring, sigma, parameters.trace);
  Automorphisms::write(writer, ring, sigma, parameters.expansion, kFirstFineStage);
  SchemeSwitch::write(writer, ring, sigma, parameters.scheme_switch);
}

std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const Parameters& parameters) {
  return std::make_shared<const PreparedKeys>(reader, parameters);
}

}  // namespace lutra::runtime::lhe
