#pragma once

#include <vector>

#include "runtime/core/modulus.h"
#include "runtime/laurent/parameters.h"

namespace lutra::runtime::laurent {

/// Places in the chain.
using Basis = std::vector<unsigned>;

/// The primes of a switching key: it serves ciphertexts of up to `primes` primes, with `special` more.
struct KeyBasis {
  unsigned primes = 0;
  unsigned special = 0;
};

/// The ciphertext primes, of which a ciphertext uses the first few, and after them the special primes.
class Chain {
 public:
  explicit Chain(const Parameters& parameters);

  const Parameters& parameters() const { return parameters_; }
  unsigned degree() const { return parameters_.degree; }
  unsigned size() const { return moduli_.size(); }
  const Modulus& operator[](unsigned place) const { return moduli_[place]; }

  /// All that there are.
  KeyBasis full() const { return {size() - parameters_.special.count, parameters_.special.count}; }

  /// The first `basis.primes` ciphertext primes and the first `basis.special` special ones.
  Basis places(KeyBasis basis) const;

  /// Cuts the ciphertext primes into runs, the digits of a key switch, none much larger than the special
  /// primes' product. With fewer primes, the runs start at the same places.
  std::vector<Basis> digits(KeyBasis basis) const;

  double log2_product(const Basis& basis) const;

  /// The product of `basis`, modulo the prime at `place`.
  uint64_t product(const Basis& basis, unsigned place) const;

 private:
  Parameters parameters_;
  std::vector<Modulus> moduli_;
};

}  // namespace lutra::runtime::laurent
