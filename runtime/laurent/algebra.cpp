#include "runtime/laurent/algebra.h"

#include <NTL/lzz_pXFactoring.h>

#include <algorithm>

namespace lutra::runtime::laurent {
namespace {

Residues residues_of(const NTL::zz_pX& polynomial, size_t size) {
  Residues residues(size);
  for (long i = 0; i <= NTL::deg(polynomial); ++i) residues[i] = NTL::rep(polynomial[i]);
  return residues;
}

NTL::zz_pX polynomial_of(const Residues& residues) {
  NTL::zz_pX polynomial;
  for (size_t i = 0; i < residues.size(); ++i) NTL::SetCoeff(polynomial, i, residues[i]);
  return polynomial;
}

NTL::zz_pX cyclotomic(unsigned degree) { return NTL::zz_pX(NTL::INIT_MONO, degree) + 1; }

Residues idempotent_modulo_prime(uint32_t prime, unsigned degree) {
  const NTL::zz_pPush field(prime);
  const NTL::vec_zz_pX factors = NTL::SFCanZass(cyclotomic(degree));
  // Factoring is randomised, so the order of the list means nothing.
  const NTL::zz_pX& factor = *std::ranges::min_element(
      factors, {}, [&](const NTL::zz_pX& candidate) { return residues_of(candidate, degree + 1); });
  const NTL::zz_pX others = cyclotomic(degree) / factor;
  return residues_of(others * NTL::InvMod(others % factor, factor), degree);
}

}  // namespace

bool is_prime(uint64_t number) { return NTL::ProbPrime(static_cast<long>(number), 32) != 0; }

Residues primitive_idempotent(uint32_t prime, uint64_t modulus, unsigned degree) {
  const Residues start = idempotent_modulo_prime(prime, degree);
  const NTL::zz_pPush galois_ring(static_cast<long>(modulus));
  const NTL::zz_pX ring = cyclotomic(degree);
  NTL::zz_pX idempotent = polynomial_of(start);
  // Hensel's lifting: 3e^2 - 2e^3 is idempotent to twice as many digits as e.
  for (uint64_t precision = prime; precision < modulus; precision *= precision) {
    idempotent = NTL::MulMod(NTL::SqrMod(idempotent, ring), 3 - 2 * idempotent, ring);
  }
  return residues_of(idempotent, degree);
}

Residues lifting_polynomial(uint32_t prime, uint64_t modulus) {
  const NTL::zz_pPush ring(static_cast<long>(modulus));
  NTL::vec_zz_p digits(NTL::INIT_SIZE, prime);
  for (long i = 0; i < prime; ++i) digits[i] = i - static_cast<long>(prime / 2);
  return residues_of(NTL::BuildFromRoots(digits) + NTL::zz_pX(NTL::INIT_MONO, 1), prime + 1);
}

Residues table_polynomial(uint32_t prime, std::span<const uint32_t> values) {
  const NTL::zz_pPush field(prime);
  NTL::vec_zz_p points(NTL::INIT_SIZE, prime);
  NTL::vec_zz_p images(NTL::INIT_SIZE, prime);
  for (uint32_t i = 0; i < prime; ++i) {
    points[i] = i;
    images[i] = i < values.size() ? values[i] : 0;
  }
  return residues_of(NTL::interpolate(points, images), prime);
}

}  // namespace lutra::runtime::laurent
