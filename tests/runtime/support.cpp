#include "tests/runtime/support.h"

#include <cstdio>
#include <cstdlib>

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

void check_ratio(const char* what, double measured, double predicted, double low, double high) {
  if (std::getenv("LUTRA_TEST_FIGURES") != nullptr) {
    std::printf("%-44s measured 2^%.2f, predicted 2^%.2f\n", what, std::log2(measured), std::log2(predicted));
  }
  INFO(std::string(what));
  CHECK(measured / predicted >= low);
  CHECK(measured / predicted <= high);
}

}  // namespace lutra::runtime::test
