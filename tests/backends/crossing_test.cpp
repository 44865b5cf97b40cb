#include "runtime/crossing.h"

#include <cmath>
#include <numeric>

#include "runtime/core/glwe.h"
#include "runtime/core/torus.h"
#include "runtime/registry.h"
#include "tests/backends/support.h"

namespace lutra::runtime {
namespace {

using vm::testing::secret_key;
using vm::testing::server_key;

/// Through `embed`, so that it is checked too.
double error_of(const Limb& limb, double message) {
  const auto leaf = std::make_unique<lhe::Leaf>();
  embed(limb.words, *leaf);
  return centred(secret_key().ring_key().phase(leaf->coefficients)[0] - message);
}

unsigned turn_back(unsigned coefficient) { return (2 * lhe::kDegree - coefficient) % (2 * lhe::kDegree); }

}  // namespace

TEST_CASE("a fresh byte enters at any scale, with no error but the scale's rounding") {
  const std::vector<uint8_t> bytes = {0, 255, 0xa7, 0x1c};
  const auto block = std::make_unique<lhe::Leaf>();
  lhe::Bundle::encrypt(secret_key(), bytes).block(0, *block);
  for (unsigned byte = 0; byte < bytes.size(); ++byte) {
    std::vector<Levels> bits;
    bits.reserve(8);
    for (unsigned bit = 0; bit < 8; ++bit)
      bits.push_back(
          {{block.get(), nullptr, turn_back(byte + lhe::kBlockBytes * bit)}, Levels::kBlockStride});
    const Gadget selector = secret_key().parameters().selector;
    CHECK(std::abs(error_of(enter(bits, 1.0 / 512, selector), bytes[byte] / 512.0)) < 0x1p-22);
    CHECK(std::abs(error_of(enter(bits, 1.0 / 257, selector), bytes[byte] / 257.0)) < 8 * 0x1p-17);
  }
}

TEST_CASE("a lifted bit's noise is that of a blind rotation, and within the bound at the worst scale") {
  std::vector<uint8_t> bytes(96);
  std::iota(bytes.begin(), bytes.end(), 0);
  const auto page = std::make_unique<lhe::Leaf>();
  lhe::Bundle::encrypt(secret_key(), bytes).page(0, *page);
  constexpr double kScale = 7.0 * 0x1111 / 0x10000;  // Seven times every level.
  constexpr size_t kBatch = lhe::Evaluator::kMaxBatch;
  std::vector<lhe::Leaf> lifted(kBatch);
  double squares = 0;
  for (unsigned first = 0; first < bytes.size(); first += kBatch) {
    std::array<Lift, kBatch> batch;
    for (unsigned i = 0; i < kBatch; ++i)
      batch[i] = {{page.get(), nullptr, turn_back(first + i)}, &lifted[i]};
    lift(server_key(), batch);
    for (unsigned i = 0; i < 2 * kBatch; ++i) {
      const Levels bit = {{&lifted[i / 2], nullptr, turn_back(i % 2 == 0 ? lhe::kDegree / 2 : 0)}};
      const Limb limb = enter({&bit, 1}, kScale, secret_key().parameters().selector);
      squares += std::pow(error_of(limb, (bytes[first + i / 2] >> i % 2 & 1) * kScale), 2);
    }
  }
  const double rotation = lhe::stage_noise(secret_key().parameters()).rotation;
  const double ratio = squares / (2.0 * bytes.size()) / (4 * 49 * rotation);
  CHECK(ratio > 0.5);
  CHECK(ratio < 1.7);
  CHECK(entry_noise(secret_key().parameters()) <= kEntryNoise);
}

TEST_CASE("an index whose bits all have the same error stays within the entry noise, on every backend") {
  const std::vector<uint8_t> bytes(64, 3);
  const auto page = std::make_unique<lhe::Leaf>();
  lhe::Bundle::encrypt(secret_key(), bytes).page(0, *page);
  std::vector<lhe::Leaf> lifted(24);
  for (unsigned i = 0; i < lifted.size(); ++i)
    lift(server_key(), std::array{Lift{{page.get(), nullptr, turn_back(i)}, &lifted[i]}});
  const Gadget selector = secret_key().parameters().selector;
  const double rotation = lhe::stage_noise(secret_key().parameters()).rotation;
  for (const BackendEntry& entry : registered_backends()) {
    if (!entry.quotes) continue;
    const unsigned width =
        std::min(entry.quotes().limits().input_bits, entry.backend == Backend::TreeBml ? 2U : 8U);
    const double scale = entry.quotes().entry_scale(width, 0);
    double message = 0;
    for (unsigned bit = 0; bit < width; ++bit) message += std::rint(scale * (1U << bit) * 0x1p16) * 0x1p-16;
    double squares = 0;
    for (const lhe::Leaf& leaf : lifted) {
      for (const unsigned first : {0U, lhe::kDegree / 2}) {
        const std::vector<Levels> bits(width, {{&leaf, nullptr, turn_back(first)}});
        squares += std::pow(error_of(enter(bits, scale, selector), message), 2) / (2.0 * lifted.size());
      }
    }
    CAPTURE(name_of(entry.backend));
    // As it would be for the noisiest parameters that a backend takes.
    CHECK(squares * kEntryNoise / entry_noise(secret_key().parameters()) < width * kEntryNoise);
    CHECK(squares > rotation / 2);
  }
}

}  // namespace lutra::runtime
