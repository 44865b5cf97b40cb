#include "runtime/laurent/bootstrap.h"

#include <bit>

#include "runtime/laurent/polynomials.h"

namespace lutra::runtime::laurent {
namespace {

/// Block `index` of each input's mask, negated, as the polynomial in that input's slot. The projection's
/// constant, 1 / stride, is folded in here so that it costs no noise.
Plaintext mask_block(const BootstrapKey& key, std::span<const Lwe> inputs, size_t index) {
  const Parameters& parameters = key.ring.parameters();
  const Modulus plain(parameters.plain_modulus());
  const size_t stride = key.slots.stride;
  const uint64_t scale = plain.subtract(0, plain.power((plain.value() + 1) / 2, std::countr_zero(stride)));
  const size_t width = std::min(stride, parameters.small_dimension - index * stride);
  Residues values;
  for (const Lwe& input : inputs) {
    for (const uint32_t word : std::span(input).subspan(index * stride, width)) {
      values.push_back(plain.multiply(switch_word(word, plain.value()), scale));
    }
  }
  return key.slots.encode(values, width);
}

/// `x` moved by each number of places below the baby steps, and then the same with its rows swapped.
std::vector<Ciphertext> baby_steps_of(const BootstrapKey& key, Ciphertext x) {
  const SwitchingKeys& keys = key.switching;
  std::vector<Ciphertext> steps;
  steps.push_back(std::move(x));
  while (steps.size() < keys.baby_steps) steps.push_back(key.bgv.substitute(steps.back(), keys.baby));
  for (unsigned i = 0; keys.reflection && i < keys.baby_steps; ++i) {
    steps.push_back(key.bgv.substitute(steps[i], *keys.reflection));
  }
  return steps;
}

/// What multiplies each baby step before a giant step of `places`. Wherever the baby step has put slot i, it
/// holds the monomial that the giant step turns into X^(i N / l).
std::vector<Plaintext> diagonals(const Slots& slots, unsigned baby_steps, unsigned places) {
  const unsigned length = slots.row_length();
  const unsigned order = 2 * slots.subring_degree();
  const unsigned unit = slots.subring_degree() / slots.count * slots.rotation(length - places) % order;
  std::vector<Plaintext> plaintexts;
  std::vector<unsigned> exponents(slots.count);
  for (unsigned swap = 0; swap < slots.rows; ++swap) {
    for (unsigned step = 0; step < baby_steps; ++step) {
      for (unsigned i = 0; i < slots.count; ++i) {
        exponents[((i / length) ^ swap) * length + (i + step) % length] = i * unit % order;
      }
      plaintexts.push_back(slots.encode_monomials(exponents));
    }
  }
  return plaintexts;
}

}  // namespace

uint32_t switch_word(uint32_t word, uint64_t plain) { return ((word * plain + (1U << 31)) >> 32) % plain; }

void trace(const BootstrapKey& key, Ciphertext& x) {
  for (const SwitchingKey& map : key.switching.frobenius) key.bgv.add(x, key.bgv.substitute(x, map));
}

Ciphertext laurent_transform(const BootstrapKey& key, std::span<const Lwe> inputs) {
  std::vector<Plaintext> masks;
  masks.reserve(key.blocks.size());
  for (size_t k = 0; k < key.blocks.size(); ++k) masks.push_back(mask_block(key, inputs, k));
  Ciphertext x = key.bgv.dot(key.blocks, masks);
  trace(key, x);
  Residues bodies;
  for (const Lwe& input : inputs) bodies.push_back(switch_word(input.back(), x.plain));
  key.bgv.add(x, key.slots.encode(bodies));
  key.bgv.settle(x);
  return x;
}

Ciphertext slots_to_coefficients(const BootstrapKey& key, Ciphertext x) {
  const SwitchingKeys& keys = key.switching;
  key.bgv.truncate(x, keys.baby.basis.primes);
  const std::vector<Ciphertext> steps = baby_steps_of(key, std::move(x));
  unsigned places = key.slots.row_length() - keys.baby_steps;
  Ciphertext sum = key.bgv.dot(steps, diagonals(key.slots, keys.baby_steps, places));
  while (places > 0) {
    places -= keys.baby_steps;
    sum = key.bgv.substitute(sum, keys.giant);
    key.bgv.add(sum, key.bgv.dot(steps, diagonals(key.slots, keys.baby_steps, places)));
  }
  key.bgv.settle(sum);
  return sum;
}

std::vector<std::vector<Lwe>> bootstrap(const BootstrapKey& key, std::span<const Lwe> inputs,
                                        std::span<const Residues> tables, const Observer& observer) {
  const auto ended = [&](Stage stage, const Ciphertext* left) {
    if (observer) observer(stage, left);
  };
  const uint32_t prime = key.ring.parameters().prime;
  Ciphertext x = laurent_transform(key, inputs);
  ended(Stage::Transform, &x);
  x = extract_top_digit(key.bgv, x);
  ended(Stage::Digits, &x);
  const Powers powers(key.bgv, std::move(x), prime - 1, Powers::Form::Any);
  ended(Stage::Powers, nullptr);

  std::vector<std::vector<Lwe>> results;
  for (const Residues& table : tables) {
    Ciphertext y = powers.evaluate(table_polynomial(prime, table));
    ended(Stage::Table, &y);
    y = slots_to_coefficients(key, std::move(y));
    ended(Stage::Coefficients, &y);
    results.push_back(key.switch_back.apply(key.ring, y, key.slots.count));
    results.back().resize(inputs.size());
    ended(Stage::SwitchBack, nullptr);
  }
  return results;
}

}  // namespace lutra::runtime::laurent
