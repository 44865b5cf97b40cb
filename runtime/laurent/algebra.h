#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// The algebra on clear values that NTL does. Polynomials are lists of residues, the constant first.
namespace lutra::runtime::laurent {

using Residues = std::vector<uint32_t>;

bool is_prime(uint64_t number);

/// The element of Z[Y] / (Y^degree + 1), modulo a power of the odd `prime`, that is 1 modulo one irreducible
/// factor and 0 modulo the others. The factor is always the same one.
Residues primitive_idempotent(uint32_t prime, uint64_t modulus, unsigned degree);

/// x + the product of x - d over the balanced digits d: odd, monic and of degree `prime`. It takes a value
/// that equals a digit modulo prime^k to one that equals it modulo prime^(k + 1).
Residues lifting_polynomial(uint32_t prime, uint64_t modulus);

/// The `prime` coefficients of the polynomial that takes i to values[i], and to 0 beyond the list.
Residues table_polynomial(uint32_t prime, std::span<const uint32_t> values);

}  // namespace lutra::runtime::laurent
