#pragma once

#include <array>

#include "runtime/laurent/rns.h"
#include "runtime/laurent/slots.h"

namespace lutra::runtime::laurent {

/// Its phase, the sum of parts[k] s^k, is a small polynomial that equals the message modulo `plain`.
/// In a rehearsal it has no parts, and only the other members are worked out.
struct Ciphertext {
  std::vector<Polynomial> parts;
  unsigned primes = 0;  ///< It uses this many of the chain.
  uint64_t plain = 0;   ///< A power of p.
  double noise = 0;     ///< A bound on the phase, as in noise.h. It never depends on the data.
};

/// Encryptions of P times a function of the secret, one for each digit and on that digit's primes alone.
struct SwitchingKey {
  KeyBasis basis;
  unsigned power = 0;  ///< The function is s(X^power), or the square of s if this is 0.
  std::vector<std::array<Polynomial, 2>> digits;
};

/// BGV arithmetic. Operands may differ in their number of primes, and the result has the fewest.
/// It throws std::logic_error if the chain is too short or too narrow for what is asked.
class Bgv {
 public:
  /// One term of `combine`, with a residue as its scalar.
  struct Term {
    const Ciphertext* ciphertext;
    uint32_t scalar;
  };

  /// The arguments must outlive this.
  Bgv(const RnsRing& ring, const SwitchingKey& square) : ring_(&ring), square_(&square) {}

  const RnsRing& ring() const { return *ring_; }

  Ciphertext copy(const Ciphertext& x) const;

  /// Forgets all but the first `primes` primes, which is free and leaves the noise as it is.
  void truncate(Ciphertext& x, unsigned primes) const;

  void add(Ciphertext& x, const Ciphertext& y) const { accumulate(x, y, false); }
  void subtract(Ciphertext& x, const Ciphertext& y) const { accumulate(x, y, true); }
  void add(Ciphertext& x, const Plaintext& plaintext) const;

  /// Adds `y`, whose spare prime is divided out rather than forgotten if `y` would be much the noisier.
  void absorb(Ciphertext& x, Ciphertext y) const;

  /// `constant` plus the sum of the terms, which have equally many parts.
  Ciphertext combine(std::span<const Term> terms, uint32_t constant) const;

  /// The sum of x[k] plaintexts[k], for ciphertexts that are alike but for their noise.
  Ciphertext dot(std::span<const Ciphertext> x, std::span<const Plaintext> plaintexts) const;

  /// Of two settled ciphertexts. The result has three parts, so that a sum of products is settled once.
  Ciphertext multiply(const Ciphertext& x, const Ciphertext& y) const;

  /// Brings `x` back to two parts, and divides out as many primes as its noise is worth.
  void settle(Ciphertext& x) const;

  /// x(X^key.power), for two parts.
  Ciphertext substitute(const Ciphertext& x, const SwitchingKey& key) const;

  /// Divides a message that is a multiple of p, and the plaintext modulus, by p.
  void divide_by_prime(Ciphertext& x) const;

 private:
  Ciphertext allocate(size_t parts, unsigned primes, uint64_t plain, double noise) const;
  void check_room(const Ciphertext& x) const;
  void accumulate(Ciphertext& x, const Ciphertext& y, bool negate) const;

  /// Folds the last part into the first two, which it leaves multiplied by the key's special primes.
  /// With two parts, the second one is replaced.
  void apply_key(Ciphertext& x, const SwitchingKey& key) const;

  /// Divides out `special` special primes, and all but the first `primes` others.
  void rescale(Ciphertext& x, unsigned special, unsigned primes) const;

  const RnsRing* ring_;
  const SwitchingKey* square_;
};

}  // namespace lutra::runtime::laurent
