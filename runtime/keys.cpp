#include "runtime/keys.h"

#include <sodium.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "lutra/error.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime {

using lhe::kRing;

SecretKey::SecretKey(const files::KeyId& id, const lhe::Parameters& parameters, Guarded<uint8_t> master)
    : id_(id), parameters_(parameters), master_(std::move(master)) {
  ring_key_ =
      std::make_unique<const GlweKey>(kRing, derive("ring", kRing.dimension(), Distribution::Ternary));
}

SecretKey::SecretKey(SecretKey&&) noexcept = default;
SecretKey& SecretKey::operator=(SecretKey&&) noexcept = default;
SecretKey::~SecretKey() = default;

SecretKey SecretKey::generate(const lhe::Parameters& parameters) {
  if (const char* flaw = flaw_of(parameters)) throw Error(std::string("unusable parameters: ") + flaw);
  Guarded<uint8_t> master(crypto_kdf_KEYBYTES);
  crypto_kdf_keygen(master.data());
  files::KeyId id;
  randombytes_buf(id.data(), id.size());
  return {id, parameters, std::move(master)};
}

SecretKey SecretKey::read(files::Reader& reader) {
  reader.expect_kind({files::Kind::SecretKey});
  const lhe::Parameters parameters = lhe::read_parameters(reader);
  Guarded<uint8_t> master(crypto_kdf_KEYBYTES);
  reader.read_span(master);
  reader.expect_end();
  return {reader.key(), parameters, std::move(master)};
}

void SecretKey::write(files::Writer& writer) const {
  write_parameters(writer, parameters_);
  writer.write_span(master_);
}

Sampler SecretKey::sampler(std::string_view label, uint64_t variant) const {
  std::array<char, crypto_kdf_CONTEXTBYTES> context{};
  if (label.size() > context.size()) throw std::invalid_argument("a secret's label is too long");
  std::ranges::copy(label, context.begin());
  Guarded<uint8_t> key(crypto_stream_chacha20_KEYBYTES);
  crypto_kdf_derive_from_key(key.data(), key.size(), variant, context.data(), master_.data());
  return Sampler(key);
}

Guarded<int8_t> SecretKey::derive(std::string_view label, size_t dimension, Distribution distribution) const {
  Guarded<int8_t> key(dimension);
  sampler(label, dimension << 8 | static_cast<uint8_t>(distribution)).fill(key, distribution);
  return key;
}

PublicKey PublicKey::generate(const SecretKey& secret) {
  PublicKey key;
  key.id_ = secret.id();
  key.parameters_ = secret.parameters();
  key.seed_ = fresh_seed();
  key.bodies_.resize(kRing.dimension());
  Sampler sampler;
  for (size_t row = 0; row < kRing.rank; ++row) {
    secret.ring_key().encrypt(key.seed_, row,
                              std::span(key.bodies_).subspan(row * kRing.degree, kRing.degree),
                              std::exp2(key.parameters_.ring_log2_sigma), sampler);
  }
  return key;
}

PublicKey PublicKey::read(files::Reader& reader) {
  reader.expect_kind({files::Kind::PublicKey});
  PublicKey key;
  key.id_ = reader.key();
  key.parameters_ = lhe::read_parameters(reader);
  reader.read_span(key.seed_);
  key.bodies_ = reader.read_vector<uint64_t>(kRing.dimension());
  reader.expect_end();
  return key;
}

void PublicKey::write(files::Writer& writer) const {
  write_parameters(writer, parameters_);
  writer.write_span(seed_);
  writer.write_span(bodies_);
}

std::vector<uint64_t> PublicKey::rows() const {
  std::vector<uint64_t> words(kRing.rank * kRing.words());
  for (size_t row = 0; row < kRing.rank; ++row) {
    const std::span ciphertext(&words[row * kRing.words()], kRing.words());
    expand_seed(seed_, row, std::as_writable_bytes(ciphertext.first(kRing.dimension())));
    std::copy_n(&bodies_[row * kRing.degree], kRing.degree, &ciphertext[kRing.dimension()]);
  }
  return words;
}

}  // namespace lutra::runtime
