#pragma once

#include "runtime/laurent/bootstrap_key.h"

/// The stages of the paper's sections 5 and 6. Inputs and results are LWE encryptions of m / p.
namespace lutra::runtime::laurent {

/// The nearest residue modulo `plain` to a torus word.
uint32_t switch_word(uint32_t word, uint64_t plain);

/// Keeps the coefficients at multiples of the stride, times the stride, and zeroes the others.
void trace(const BootstrapKey& key, Ciphertext& x);

/// Puts the phase of input i, modulo p^r, into slot i. There are at most as many inputs as slots.
Ciphertext laurent_transform(const BootstrapKey& key, std::span<const Lwe> inputs);

/// Moves the integer modulo p in slot i to the coefficient i N / l, and zeroes the other coefficients.
Ciphertext slots_to_coefficients(const BootstrapKey& key, Ciphertext x);

enum class Stage : uint8_t { Transform, Digits, Powers, Table, Coefficients, SwitchBack };

/// Told of each stage as it ends, with the ciphertext that the stage left if it left one.
using Observer = std::function<void(Stage, const Ciphertext*)>;

/// Evaluates each of `tables`, which list residues modulo p, on each input: result [t][i] is table t of input
/// i. The tables share the first three stages.
std::vector<std::vector<Lwe>> bootstrap(const BootstrapKey& key, std::span<const Lwe> inputs,
                                        std::span<const Residues> tables, const Observer& observer = {});

}  // namespace lutra::runtime::laurent
