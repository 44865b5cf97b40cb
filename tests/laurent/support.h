#pragma once

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "bench/laurent/client.h"

namespace lutra::runtime::laurent::test {

/// A ring far too small to be secure, with primes as wide as the real ones.
inline Parameters small_ring(uint32_t prime, uint32_t exponent, uint32_t degree, uint32_t small_dimension) {
  Parameters parameters = default_parameters();
  parameters.prime = prime;
  parameters.exponent = exponent;
  parameters.degree = degree;
  parameters.small_dimension = small_dimension;
  if (prime < 257) {
    parameters.lower = {6, 30};
    parameters.upper = {15, 36};
  }
  return parameters;
}

/// Primes of both kinds modulo 4, the paper's among them, with odd and even numbers of NTT stages, and with
/// a small key that fills several blocks, one, or part of one.
inline const std::vector<Parameters> kSmallRings = {
    small_ring(17, 3, 256, 64), small_ring(31, 3, 512, 32),  small_ring(7, 4, 256, 16),
    small_ring(13, 3, 64, 32),  small_ring(127, 2, 512, 64), small_ring(257, 3, 512, 128)};

/// Calls `check(client, parameters)` for each small ring. Their keys are made once.
template <class Check>
void for_each_ring(const Check& check) {
  static std::map<uint32_t, Client> clients;
  for (const Parameters& parameters : kSmallRings) {
    CAPTURE(parameters.prime);
    check(clients.try_emplace(parameters.prime, parameters).first->second, parameters);
  }
}

inline Residues random_residues(size_t count, uint64_t modulus, unsigned seed) {
  std::mt19937_64 random(seed);
  Residues residues(count);
  for (uint32_t& residue : residues) residue = random() % modulus;
  return residues;
}

inline Residues reduced(Residues residues, uint64_t modulus) {
  for (uint32_t& residue : residues) residue %= modulus;
  return residues;
}

/// The schoolbook product modulo X^size + 1.
template <class Word>
std::vector<Word> clear_product(const std::vector<Word>& a, const std::vector<Word>& b, uint64_t modulus) {
  std::vector<Word> product(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < a.size() && a[i] != 0; ++j) {
      const auto term = static_cast<uint64_t>(Wide{a[i]} * b[j] % modulus);
      Word& sum = product[(i + j) % a.size()];
      sum = (sum + (i + j < a.size() ? term : modulus - term)) % modulus;
    }
  }
  return product;
}

/// a(X^power)
inline Residues clear_substitution(const Residues& a, size_t power, uint64_t modulus) {
  Residues image(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    image[i * power % a.size()] = i * power / a.size() % 2 == 0 ? a[i] : (modulus - a[i]) % modulus;
  }
  return image;
}

inline uint32_t clear_value(const Residues& polynomial, uint64_t point, uint64_t modulus) {
  uint64_t value = 0;
  for (size_t i = polynomial.size(); i-- > 0;) value = (value * point + polynomial[i]) % modulus;
  return value;
}

}  // namespace lutra::runtime::laurent::test
