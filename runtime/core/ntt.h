#pragma once

#include <vector>

#include "runtime/core/modulus.h"

namespace lutra::runtime {

/// The forward transform never reduces between stages, which leaves room for primes just above 2^58.
inline constexpr unsigned kMaxPrimeBits = 58;

/// The number-theoretic transform modulo X^degree + 1, for a degree of at most 2^16 and a prime that is 1
/// modulo twice the degree. Both directions work in place, from residues to residues.
class Ntt {
 public:
  Ntt(Modulus modulus, unsigned degree);

  void forward(uint64_t* data) const;
  void inverse(uint64_t* data) const;

  /// The root of X^degree + 1 at whose odd powers a transform holds values.
  uint64_t root() const { return roots_[degree_ / 2].value; }

 private:
  Modulus modulus_;
  unsigned degree_;
  std::vector<Factor> roots_;  ///< Powers of a root of X^degree + 1, in bit-reversed order.
};

/// For each entry of a transform, the power of the root that it is the value at.
std::vector<uint32_t> entry_exponents(unsigned degree);

/// For each entry of the transform of a(X^power), where it stands in the transform of a(X).
std::vector<uint32_t> substitution_order(unsigned degree, unsigned power);

}  // namespace lutra::runtime
