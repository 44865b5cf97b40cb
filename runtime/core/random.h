#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "runtime/core/memory.h"
#include "runtime/core/ring.h"

namespace lutra::runtime {

/// Public bytes that stand for masks. Nothing secret is ever drawn from one.
using Seed = std::array<uint8_t, 32>;

Seed fresh_seed();

/// Fills `mask` from ChaCha20 under `seed`. No two ciphertexts may share a seed and a `stream`.
void expand_seed(const Seed& seed, uint64_t stream, std::span<std::byte> mask);

/// The source of secrets and noise: ChaCha20 under a key that is never stored. Not thread-safe.
class Sampler {
 public:
  /// Keyed by the operating system.
  Sampler();

  /// Repeats what the secret `key` of 32 bytes gives. Stored keys depend on this sequence.
  explicit Sampler(std::span<const uint8_t> key);

  uint64_t uniform();

  /// Gaussian noise of deviation `sigma` on the unit torus, in units of 2^-64, with every low bit random.
  uint64_t noise(double sigma);

  void fill(std::span<int8_t> key, Distribution distribution);

 private:
  struct State {
    std::array<uint8_t, 32> key;
    std::array<uint64_t, 480> words;
    size_t unused;
    uint64_t refills;
    double spare;  ///< The second of a pair of normal deviates.
    bool has_spare;
  };

  double normal();
  void fill_blocks(std::span<int8_t> key);

  Guarded<State> state_{1};
};

}  // namespace lutra::runtime
