#include "runtime/laurent/chain.h"

#include <cmath>

namespace lutra::runtime::laurent {

Chain::Chain(const Parameters& parameters) : parameters_(parameters) {
  for (const uint64_t prime : chain_primes(parameters)) moduli_.emplace_back(prime);
}

Basis Chain::places(KeyBasis basis) const {
  Basis places;
  for (unsigned i = 0; i < basis.primes; ++i) places.push_back(i);
  for (unsigned i = 0; i < basis.special; ++i) places.push_back(full().primes + i);
  return places;
}

std::vector<Basis> Chain::digits(KeyBasis basis) const {
  const double limit = log2_product(places({0, basis.special}));
  std::vector<Basis> digits;
  for (unsigned place = 0; place < basis.primes; ++place) {
    if (digits.empty() || log2_product(digits.back()) + log2_product({place}) > limit) digits.emplace_back();
    digits.back().push_back(place);
  }
  return digits;
}

double Chain::log2_product(const Basis& basis) const {
  double bits = 0;
  for (const unsigned place : basis) bits += std::log2(moduli_[place].value());
  return bits;
}

uint64_t Chain::product(const Basis& basis, unsigned place) const {
  uint64_t product = 1;
  for (const unsigned other : basis) product = moduli_[place].multiply(product, moduli_[other].value());
  return product;
}

}  // namespace lutra::runtime::laurent
