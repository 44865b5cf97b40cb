#include "runtime/core/random.h"

#include <sodium.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace lutra::runtime {
namespace {

void start_sodium() {
  static const int status = sodium_init();
  if (status < 0) throw std::runtime_error("libsodium could not start");
}

}  // namespace

Seed fresh_seed() {
  start_sodium();
  Seed seed;
  randombytes_buf(seed.data(), seed.size());
  return seed;
}

void expand_seed(const Seed& seed, uint64_t stream, std::span<std::byte> mask) {
  start_sodium();
  static_assert(sizeof stream == crypto_stream_chacha20_NONCEBYTES);
  crypto_stream_chacha20(reinterpret_cast<uint8_t*>(mask.data()), mask.size(),
                         reinterpret_cast<const uint8_t*>(&stream), seed.data());
}

Sampler::Sampler() { randombytes_buf(state_[0].key.data(), state_[0].key.size()); }

Sampler::Sampler(std::span<const uint8_t> key) {
  if (key.size() != state_[0].key.size()) throw std::invalid_argument("a sampler's key has 32 bytes");
  std::ranges::copy(key, state_[0].key.begin());
}

uint64_t Sampler::uniform() {
  State& state = state_[0];
  if (state.unused == 0) {
    expand_seed(state.key, state.refills++, std::as_writable_bytes(std::span(state.words)));
    state.unused = state.words.size();
  }
  return state.words[--state.unused];
}

// Box and Muller's transform.
double Sampler::normal() {
  State& state = state_[0];
  state.has_spare = !state.has_spare;
  if (!state.has_spare) return state.spare;
  const double radius = std::sqrt(-2 * std::log(static_cast<double>((uniform() >> 11) + 1) * 0x1p-53));
  const double angle = static_cast<double>(uniform() >> 11) * 0x1p-52 * std::numbers::pi;
  state.spare = radius * std::sin(angle);
  return radius * std::cos(angle);
}

uint64_t Sampler::noise(double sigma) {
  const auto value = static_cast<uint64_t>(std::llrint(normal() * sigma * 0x1p64));
  if (sigma < 0x1p-32) return value;
  // A double has too few bits for wide noise, so a centred 16-bit word stirs the last ones.
  return value + static_cast<int16_t>(uniform());
}

void Sampler::fill_blocks(std::span<int8_t> key) {
  if (key.size() % kKeyBlock != 0) throw std::invalid_argument("a key is not a whole number of blocks");
  do {
    for (size_t first = 0; first < key.size(); first += kKeyBlock) {
      const uint64_t place = uniform() % (kKeyBlock + 1);
      for (size_t i = 0; i < kKeyBlock; ++i) key[first + i] = static_cast<int8_t>(i == place);
    }
  } while (static_cast<size_t>(std::ranges::count(key, 1)) > most_block_weight(key.size()));
}

void Sampler::fill(std::span<int8_t> key, Distribution distribution) {
  if (distribution == Distribution::BlockBinary) return fill_blocks(key);
  // The remainder of a 64-bit word is uniform to within 2^-63.
  for (int8_t& coefficient : key) {
    const uint64_t word = uniform();
    coefficient = distribution == Distribution::Binary ? static_cast<int8_t>(word % 2)
                                                       : static_cast<int8_t>(static_cast<int>(word % 3) - 1);
  }
}

}  // namespace lutra::runtime
