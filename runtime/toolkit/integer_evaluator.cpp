#include "runtime/toolkit/integer_evaluator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/core/modulus_switch.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"

namespace lutra::runtime::toolkit {
namespace {

/// The most rotations that share one pass over the key; more would push each other out of the cache.
constexpr size_t kIntegerBatch = 4;

GlweKey new_ring_key(Ring ring, Distribution distribution) {
  Sampler sampler;
  return GlweKey::sample(ring, distribution, sampler);
}

/// The number that a group of `width` masked bits stands for.
uint32_t unmask(uint32_t group, unsigned width) {
  const uint32_t top = 1U << (width - 1);
  return (group & top) != 0 ? group ^ (top - 1) : group;
}

/// The integer for each value of its masked bits.
std::vector<uint32_t> unmasked_values(const IntegerShapes& shapes) {
  std::vector<uint32_t> values(size_t{1} << shapes.bits);
  for (uint32_t masked = 0; masked < values.size(); ++masked) {
    for (unsigned low = 0; low < shapes.bits; low += shapes.bits_per_rotation) {
      const unsigned width = shapes.width_at(low);
      values[masked] |= unmask((masked >> low) % (1U << width), width) << low;
    }
  }
  return values;
}

Lwe extracted(Ring ring, const double* leaf, unsigned coefficient) {
  Lwe ciphertext(ring.dimension() + 1);
  extract(ring, leaf, coefficient, ciphertext.data());
  return ciphertext;
}

std::vector<Lwe> look_up_values(Index index, unsigned count, const Entry& entry) {
  const Ring ring = index.front()->ring();
  thread_local Scratch<double> scratch;
  double* leaf = scratch.get(ring.words());
  look_up(index, count, entry, leaf);
  std::vector<Lwe> values(count);
  for (unsigned i = 0; i < count; ++i) values[i] = extracted(ring, leaf, i);
  return values;
}

void append_bits(std::vector<const Ggsw*>& index, std::span<const Ggsw> bits) {
  for (const Ggsw& bit : bits) index.push_back(&bit);
}

}  // namespace

Buffer<double> encrypt_leaf(const GlweKey& key, double sigma, std::span<const double> message) {
  const Ring ring = key.ring();
  const Seed seed = fresh_seed();
  Sampler sampler;
  Guarded<uint64_t> body(ring.degree);
  std::ranges::transform(message, body.begin(), [](double value) {
    return 2 * static_cast<uint64_t>(std::llrint(centred(value) * 0x1p63));
  });
  key.encrypt(seed, 0, body, sigma, sampler);
  Buffer<double> leaf(ring.words());
  load_masks(seed, 0, {leaf.data(), ring.dimension()});
  std::ranges::transform(body, &leaf[ring.dimension()], to_real<uint64_t>);
  return leaf;
}

IntegerSecret::IntegerSecret(const integers::Parameters& parameters, Distribution of_ring)
    : shapes(parameters),
      ring_key(new_ring_key(shapes.ring, of_ring)),
      small_key(parameters.small_dimension) {
  Sampler().fill(small_key, Distribution::Binary);
}

Lwe IntegerSecret::encrypt(unsigned value) const {
  const double message = value * shapes.unit;
  return extracted(shapes.ring, encrypt_leaf(ring_key, shapes.conversion.sigma, {&message, 1}).data(), 0);
}

double IntegerSecret::phase(const Lwe& ciphertext) const {
  const std::span<const int8_t> key = ring_key.coefficients();
  return centred(ciphertext.back() - std::inner_product(key.begin(), key.end(), ciphertext.begin(), 0.0));
}

unsigned IntegerSecret::decrypt(const Lwe& ciphertext) const {
  return std::lround(phase(ciphertext) / shapes.unit) & ((1U << shapes.bits) - 1);
}

IntegerEvaluator::IntegerEvaluator(const IntegerSecret& secret)
    : IntegerEvaluator(secret.shapes, stored([&](files::Writer& writer) {
                         const IntegerShapes& shapes = secret.shapes;
                         const GlweKey& key = secret.ring_key;
                         write_key_switch(writer, shapes.key_switch, key.coefficients(), secret.small_key,
                                          shapes.small_sigma);
                         write_rotation_key(writer, key, shapes.conversion.sigma, shapes.rotation,
                                            secret.small_key);
                         Converter::write(writer, key, shapes.conversion);
                       })) {}

IntegerEvaluator::IntegerEvaluator(const IntegerShapes& shapes, files::Reader reader)
    : shapes_(shapes),
      stored_bytes_(reader.remaining()),
      key_switch_(reader, shapes.key_switch),
      rotation_(reader, shapes.rotation, shapes.key_switch.to.rank),
      converter_(reader, shapes.conversion) {}

std::vector<MaskedBits> IntegerEvaluator::bootstrap(std::vector<Lwe> ciphertexts) const {
  thread_local Scratch<double> scratch;
  double* leaves = scratch.get(kIntegerBatch * shapes_.ring.words());
  std::vector<MaskedBits> all(ciphertexts.size());
  for (size_t first = 0; first < all.size(); first += kIntegerBatch) {
    const auto batch = std::span(ciphertexts).subspan(first, std::min(kIntegerBatch, all.size() - first));
    for (unsigned low = 0; low < shapes_.bits; low += shapes_.bits_per_rotation) {
      rotate(batch, low, leaves);
      for (size_t i = 0; i < batch.size(); ++i) {
        MaskedBits& bits = all[first + i];
        while (bits.size() < low + shapes_.width_at(low)) bits.emplace_back(shapes_.selector);
        const auto group = std::span(bits).subspan(low);
        converter_.convert(leaves + i * shapes_.ring.words(), group);
        if (bits.size() < shapes_.bits) take_away(group, low, batch[i]);
      }
    }
  }
  return all;
}

void IntegerEvaluator::rotate(std::span<const Lwe> ciphertexts, unsigned low, double* leaves) const {
  const Ring ring = shapes_.ring;
  const unsigned count = ciphertexts.size();
  const unsigned dimension = shapes_.key_switch.to.rank;
  const unsigned width = shapes_.width_at(low);
  const double factor = 1 / (shapes_.unit * (1U << (low + width)));
  std::vector<double> large;
  for (const Lwe& ciphertext : ciphertexts) {
    for (const double word : ciphertext) large.push_back(centred(factor * word));
    large.back() += 0.5 / (1U << width);  // to the middle of its box
  }
  std::vector<uint32_t> small(count * (dimension + 1));
  std::vector<uint32_t> turns(count * dimension);
  key_switch_.apply(large.data(), small.data(), count);
  for (size_t i = 0; i < count; ++i) {
    const std::span ciphertext(&small[i * (dimension + 1)], dimension + 1);
    start_leaf(switch_modulus(ciphertext, ring.degree, shapes_.stride, &turns[i * dimension]),
               leaves + i * ring.words());
  }
  kernels().blind_rotate({shapes_.rotation, rotation_[0], dimension, turns.data(), leaves, count});

  // From minus or plus half of each weight to none or all of it.
  for (unsigned level = 0; level < shapes_.selector.gadget.levels; ++level) {
    const double half = to_real(shapes_.selector.gadget.weight(level) / 2);
    for (size_t i = 0; i < count; ++i) {
      double* body = leaves + i * ring.words() + ring.dimension();
      for (unsigned j = level; j < ring.degree; j += ring.degree >> (width - 1)) body[j] += half;
    }
  }
}

/// X^-turn times a table that repeats minus half of each level's weight.
void IntegerEvaluator::start_leaf(unsigned turn, double* leaf) const {
  const Ring ring = shapes_.ring;
  std::fill_n(leaf, ring.words(), 0.0);
  for (unsigned level = 0; level < shapes_.selector.gadget.levels; ++level) {
    const double half = to_real(shapes_.selector.gadget.weight(level) / 2);
    for (unsigned j = level; j < ring.degree; j += shapes_.stride) {
      leaf[ring.dimension() + j] = ((j + turn) & ring.degree) != 0 ? half : -half;
    }
  }
}

void IntegerEvaluator::take_away(std::span<const Ggsw> group, unsigned low, Lwe& ciphertext) const {
  std::vector<const Ggsw*> index;
  append_bits(index, group);
  const auto entry = [&](uint32_t masked, std::span<double> value) {
    value[0] = (unmask(masked, group.size()) << low) * shapes_.unit;
  };
  std::ranges::transform(ciphertext, look_up_values(index, 1, entry).front(), ciphertext.begin(),
                         std::minus());
}

std::vector<Lwe> IntegerEvaluator::look_up(std::span<const uint32_t> table,
                                           std::span<const MaskedBits* const> operands,
                                           unsigned digits) const {
  std::vector<const Ggsw*> index;
  for (const MaskedBits* operand : operands) append_bits(index, *operand);
  const unsigned bits = shapes_.bits;
  const uint32_t largest = (1U << bits) - 1;
  const std::vector<uint32_t> unmasked = unmasked_values(shapes_);
  return look_up_values(index, digits, [&](uint32_t masked, std::span<double> values) {
    uint32_t at = 0;
    for (unsigned low = 0; low < index.size(); low += bits) at |= unmasked[masked >> low & largest] << low;
    for (unsigned i = 0; i < digits; ++i) values[i] = (table[at] >> (i * bits) & largest) * shapes_.unit;
  });
}

}  // namespace lutra::runtime::toolkit
