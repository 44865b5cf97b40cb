#include "tests/runtime/support.h"

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "runtime/core/modulus_switch.h"

namespace lutra::runtime::test {

const Keys& keys() {
  static const Keys made = [] {
    SecretKey secret = SecretKey::generate();
    std::vector<uint8_t> file;
    files::Writer writer(file, files::Kind::ServerKey, secret.id());
    ServerKey::write(secret, writer);
    writer.commit();
    files::Reader reader(file, "server.key");
    PublicKey public_key = PublicKey::generate(secret);
    return Keys{std::move(secret), std::move(public_key), std::move(file), ServerKey::read(reader)};
  }();
  return made;
}

std::vector<uint8_t> random_bytes(size_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(generator());
  return bytes;
}

std::vector<double> phase_of(const lhe::Leaf& leaf) {
  return keys().secret.ring_key().phase(leaf.coefficients);
}

void encrypt_zero(lhe::Leaf& leaf) {
  leaf.coefficients.fill(0);
  load_masks(fresh_seed(), 0, std::span(leaf.coefficients).first(lhe::kRing.dimension()));
  const std::vector<double> phase = phase_of(leaf);
  for (size_t j = 0; j < phase.size(); ++j) leaf.coefficients[lhe::kRing.dimension() + j] = -phase[j];
}

bool bit_of(const lhe::Selector& selector) {
  Buffer<lhe::Leaf> leaves(3);
  encrypt_zero(leaves[0]);
  encrypt_zero(leaves[1]);
  leaves[1].coefficients[lhe::kRing.dimension()] += 0.25;
  keys().lhe().cmux(leaves[2], selector, {&leaves[0]}, {&leaves[1]});
  const double phase = phase_of(leaves[2])[0];
  REQUIRE(std::abs(centred(4 * phase)) < 0.02);
  return phase > 0.125;
}

void refresh_bit(bool bit, lhe::Selector& low, lhe::Selector& high) {
  Buffer<lhe::Leaf> digit(1);
  encrypt_zero(digit[0]);
  digit[0].coefficients[lhe::kRing.dimension()] += lhe::digit_eighths(bit, bit) / 8.0;
  keys().lhe().refresh(std::array{lhe::Refresh{{digit.data()}, &low, &high}});
}

double phase_of(std::span<const uint32_t> ciphertext, std::span<const int8_t> key) {
  return to_real(ciphertext.back() - std::inner_product(key.begin(), key.end(), ciphertext.begin(), 0U));
}

double switched_phase(std::span<const uint32_t> ciphertext, std::span<const int8_t> key,
                      Distribution distribution) {
  std::vector<uint32_t> turns(key.size());
  const uint32_t body =
      switch_modulus(ciphertext, lhe::kDegree, lhe::kSelectorLevels, turns.data(), distribution);
  const uint32_t turn =
      (body - std::inner_product(key.begin(), key.end(), turns.begin(), 0U)) % (2 * lhe::kDegree);
  // A turn stands for the middle of the step above it.
  return centred((turn + lhe::kSelectorLevels / 2.0) / (2 * lhe::kDegree));
}

std::vector<uint32_t> switch_key(const lhe::Leaf& leaf, unsigned coefficient) {
  std::vector<double> large(lhe::kRing.dimension() + 1);
  std::vector<uint32_t> small(keys().secret.parameters().small_dimension + 1);
  extract(lhe::kRing, leaf.coefficients.data(), coefficient, large.data());
  keys().prepared().key_switch.apply(large.data(), small.data(), 1);
  return small;
}

void check_ratio(const char* what, double measured, double predicted, double low, double high) {
  if (std::getenv("LUTRA_TEST_FIGURES") != nullptr) {
    std::printf("%-44s measured 2^%.2f, predicted 2^%.2f\n", what, std::log2(measured), std::log2(predicted));
  }
  INFO(std::string(what));
  CHECK(measured / predicted >= low);
  CHECK(measured / predicted <= high);
}

}  // namespace lutra::runtime::test
