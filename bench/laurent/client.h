#pragma once

#include <cmath>

#include "runtime/core/torus.h"
#include "runtime/laurent/bootstrap.h"
#include "runtime/laurent/encryption.h"
#include "tests/files/written.h"

namespace lutra::runtime::laurent {

/// Throw-away keys at any parameters, secure or not, for the benchmark and the tests.
class Client {
 public:
  explicit Client(const Parameters& parameters)
      : bgv_secret_(ternary(parameters.degree)),
        small_secret_(ternary(parameters.small_dimension)),
        key_(make_key(parameters)),
        secret_(key_.ring, bgv_secret_) {}

  const BootstrapKey& key() const { return key_; }
  const BgvSecret& secret() const { return secret_; }
  std::span<const int8_t> small_secret() const { return small_secret_; }

  /// Of a point of the torus, with the small key's own noise.
  Lwe encrypt(double point) {
    const double sigma = std::exp2(key_.ring.parameters().small_log2_sigma);
    Lwe lwe;
    uint32_t body = to_word<uint32_t>(point) + narrow<uint32_t>(sampler_.noise(sigma));
    for (const int8_t coefficient : small_secret_) {
      lwe.push_back(sampler_.uniform());
      body += lwe.back() * coefficient;
    }
    lwe.push_back(body);
    return lwe;
  }

  /// How far the phase is from `message` / p.
  double error(const Lwe& lwe, uint32_t message) const {
    uint32_t phase = lwe.back();
    for (size_t i = 0; i < small_secret_.size(); ++i) phase -= lwe[i] * small_secret_[i];
    return centred(to_real(phase) - static_cast<double>(message) / key_.ring.parameters().prime);
  }

  Ciphertext encrypt(const Plaintext& plaintext) const {
    const Modulus plain(key_.ring.parameters().plain_modulus());
    std::vector<int32_t> message;
    for (const uint32_t residue : plaintext) message.push_back(static_cast<int32_t>(plain.centre(residue)));
    files::Reader reader = written([&](files::Writer& writer) { secret_.write_ciphertext(writer, message); });
    return read_ciphertext(reader, key_.ring);
  }

  Plaintext decrypt(const Ciphertext& x) const {
    const auto plain = static_cast<int64_t>(x.plain);
    Plaintext plaintext;
    for (const int64_t value : secret_.phase(x)) plaintext.push_back((value % plain + plain) % plain);
    return plaintext;
  }

  /// The root mean square of the phase over the complex roots, which `x.noise` bounds at each of them.
  double measured_noise(const Ciphertext& x) const {
    double sum = 0;
    for (const int64_t value : secret_.phase(x)) sum += std::pow(value, 2);
    return std::sqrt(sum);
  }

  /// For X -> X^power, under all of the primes.
  SwitchingKey switching_key(unsigned power) const {
    SwitchingKey key = {key_.ring.full(), power};
    files::Reader reader = written([&](files::Writer& writer) { secret_.write_key(writer, key); });
    read_switching_key(reader, key_.ring, key);
    return key;
  }

 private:
  std::vector<int8_t> ternary(size_t size) {
    std::vector<int8_t> coefficients(size);
    sampler_.fill(coefficients, Distribution::Ternary);
    return coefficients;
  }

  BootstrapKey make_key(const Parameters& parameters) const {
    files::Reader reader = written(
        [&](files::Writer& writer) { BootstrapKey::write(writer, parameters, bgv_secret_, small_secret_); });
    return {reader, parameters};
  }

  Sampler sampler_;
  std::vector<int8_t> bgv_secret_;
  std::vector<int8_t> small_secret_;
  BootstrapKey key_;
  BgvSecret secret_;
};

}  // namespace lutra::runtime::laurent
