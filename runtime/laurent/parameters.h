#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/gadget.h"

namespace lutra::files {
class Reader;
class Writer;
}  // namespace lutra::files

/// Batched functional bootstrapping through BGV, after Ling, Tan, Wang and Yang, "Laurent Polynomial-Based
/// Linear Transformations for Improved Functional Bootstrapping".
namespace lutra::runtime::laurent {

/// The deviation of BGV's noise, in integers: the least that the security line allows.
inline constexpr double kNoiseDeviation = 4;

/// A run of the modulus chain: the first `count` suitable primes above 2^bits.
struct Tier {
  uint32_t count = 0;
  uint32_t bits = 0;

  bool operator==(const Tier&) const = default;
};

/// Both secrets are uniform and ternary.
struct Parameters {
  uint32_t prime = 0;     ///< p. Messages are integers modulo p.
  uint32_t exponent = 0;  ///< r. LWE ciphertexts are decrypted modulo p^r.
  uint32_t degree = 0;    ///< N, a power of two.

  uint32_t small_dimension = 0;  ///< n, a power of two between the number of slots and N.
  double small_log2_sigma = 0;   ///< On the unit torus, of what is encrypted under the small key.
  Gadget small_gadget;           ///< Of the switch from BGV to the small key.

  Tier lower;    ///< Spent on the table and on slots to coefficients, modulo p.
  Tier upper;    ///< Spent on the linear transform and on digit extraction, modulo p^r.
  Tier special;  ///< Their product P serves key switching alone.

  /// p^r
  uint64_t plain_modulus() const;

  bool operator==(const Parameters&) const = default;
};

/// The paper's set 3: 257^3, N = 65536, 128 slots. The only one that keys are made for.
const Parameters& default_parameters();

/// The paper's sets 1 to 3. The first two have no 128-bit security, and serve the benchmark alone.
Parameters paper_parameters(unsigned set);

/// The prime that is left at the end, then the lower, the upper and the special ones. Each that can be
/// divided out is 1 modulo the plaintext modulus of its time, so that doing so leaves the message as it is.
std::vector<uint64_t> chain_primes(const Parameters& parameters);

/// log2 of QP, the product of all of the chain's primes.
double log2_key_modulus(const Parameters& parameters);

/// Whether the BGV key and the small key both meet the security line.
bool meets_security_line(const Parameters& parameters);

inline constexpr uint64_t kParameterBytes = 12 * sizeof(uint32_t) + sizeof(double);

void write_parameters(files::Writer& writer, const Parameters& parameters);

/// Refuses any but the default parameters.
Parameters read_parameters(files::Reader& reader);

}  // namespace lutra::runtime::laurent
