#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <vector>

#include "runtime/core/torus.h"
#include "runtime/keys.h"
#include "runtime/lhe/prepared_keys.h"

namespace lutra::runtime::test {

/// The kernels compiled over vectors of eight plain doubles.
Kernels eight_lane_kernels();

/// One set of keys at the default parameters, made on first use.
struct Keys {
  SecretKey secret;
  PublicKey public_key;
  std::vector<uint8_t> server_file;
  ServerKey server;

  const lhe::Evaluator& lhe() const { return server.lhe(); }
  const lhe::PreparedKeys& prepared() const { return server.get<lhe::PreparedKeys>(); }
};
const Keys& keys();

std::vector<uint8_t> random_bytes(size_t count, unsigned seed);

std::vector<double> phase_of(const lhe::Leaf& leaf);

/// An encryption of zero with uniform masks and no noise to speak of.
void encrypt_zero(lhe::Leaf& leaf);

/// The bit that a selector holds, by what it selects.
bool bit_of(const lhe::Selector& selector);

/// Turns a digit of random masks into two selectors of `bit`.
void refresh_bit(bool bit, lhe::Selector& low, lhe::Selector& high);

/// Message plus noise of an LWE ciphertext in 32-bit words.
double phase_of(std::span<const uint32_t> ciphertext, std::span<const int8_t> key);

/// The phase that a blind rotation would turn by, after the modulus switch of a refresh.
double switched_phase(std::span<const uint32_t> ciphertext, std::span<const int8_t> key,
                      Distribution distribution);

/// One coefficient of a leaf, under the small key.
std::vector<uint32_t> switch_key(const lhe::Leaf& leaf, unsigned coefficient);

/// The file that `write(writer)` makes.
template <class Write>
std::vector<uint8_t> file_of(files::Kind kind, const Write& write) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, kind, {});
  write(writer);
  writer.commit();
  return bytes;
}

/// The mean square of errors on the torus.
class Spread {
 public:
  void add(double error) {
    sum_ += centred(error) * centred(error);
    ++count_;
  }
  void add(std::span<const double> errors) {
    for (const double error : errors) add(error);
  }
  double variance() const { return sum_ / static_cast<double>(count_); }

 private:
  double sum_ = 0;
  size_t count_ = 0;
};

/// Checks that `measured` / `predicted` is in [low, high]. With LUTRA_TEST_FIGURES set, it prints both.
void check_ratio(const char* what, double measured, double predicted, double low, double high);

}  // namespace lutra::runtime::test
