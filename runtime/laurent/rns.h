#pragma once

#include <functional>
#include <optional>
#include <span>

#include "runtime/core/memory.h"
#include "runtime/core/ntt.h"
#include "runtime/laurent/chain.h"

namespace lutra::runtime::laurent {

/// The transform of a polynomial modulo one prime.
using Row = Buffer<uint64_t>;

/// A row for each place in the chain. Those that it does not use are empty.
using Polynomial = std::vector<Row>;

/// Calls `work(place)` for each of `basis`, on all cores.
void for_each_prime(const Basis& basis, const std::function<void(unsigned)>& work);

/// Z[X] / (X^N + 1) modulo the primes of a chain.
class RnsRing : public Chain {
 public:
  explicit RnsRing(const Parameters& parameters);

  const Ntt& ntt(unsigned place) const { return *transforms_[place]; }

  /// With uninitialised rows at `basis`.
  Polynomial allocate(const Basis& basis) const;

  /// Fills `row` from coefficients that are smaller in size than any prime.
  template <class Integer>
  void transform(std::span<const Integer> coefficients, unsigned place, uint64_t* row) const {
    const Modulus modulus = (*this)[place];
    for (size_t i = 0; i < coefficients.size(); ++i) row[i] = modulus.from_signed(coefficients[i]);
    ntt(place).forward(row);
  }

  /// Subtracts the least multiple of `plain` that makes `x` divisible by the primes of `divisors`, and
  /// divides by them. Only the first `primes` rows are left.
  void divide(Polynomial& x, const Basis& divisors, unsigned primes, uint64_t plain) const;

 private:
  std::vector<std::optional<Ntt>> transforms_;
};

/// Carries a polynomial from some primes to others: it stands for the multiple of `step` nearest to zero
/// that has the given residues.
class Extension {
 public:
  Extension(const RnsRing& ring, const Polynomial& x, const Basis& basis, uint64_t step = 1);

  /// Its transform at a place outside the basis.
  void write(unsigned place, uint64_t* row) const;

 private:
  const RnsRing* ring_;
  Basis basis_;
  uint64_t step_;
  Polynomial shares_;  ///< The coefficients' terms in the Chinese remainder sum, over their cofactors.
  Row wraps_;          ///< How often that sum holds the basis's product.
};

/// out[i] = the sum over k of rows[k][i] weights[k], for at most 256 rows of residues.
void weighted_sum(Modulus modulus, std::span<const uint64_t* const> rows, std::span<const uint64_t> weights,
                  std::span<uint64_t> out);

/// out[i] = the sum over k of left[k][i] right[k][i], for at most 256 pairs. `out` may be one of them.
void sum_of_products(Modulus modulus, std::span<const uint64_t* const> left,
                     std::span<const uint64_t* const> right, std::span<uint64_t> out);

}  // namespace lutra::runtime::laurent
