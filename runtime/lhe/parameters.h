#pragma once

#include <cstdint>

#include "runtime/core/gadget.h"
#include "runtime/core/ring.h"

namespace lutra::files {
class Reader;
class Writer;
}  // namespace lutra::files

namespace lutra::runtime::lhe {

/// The small key is a vector of polynomials of this degree, which makes the key switch's key small.
inline constexpr unsigned kSmallDegree = 32;

/// By default, the most that one refresh may fail, as log2 of a probability.
inline constexpr double kLog2Failure = -128;

/// The range of that figure. Above 2^-20, a run of a few seconds would often go wrong.
inline constexpr double kLeastLog2Failure = -512, kMostLog2Failure = -20;
/// False for NaN too.
constexpr bool is_allowed_failure(double log2) {
  return log2 >= kLeastLog2Failure && log2 <= kMostLog2Failure;
}

/// The security line does not cover block-binary keys. They are taken only from this rated point up, in
/// dimension and in noise.
inline constexpr uint32_t kBlockKeyDimension = 864;
inline constexpr double kBlockKeyLog2Sigma = -15.66;

/// What may vary between keys. The ring, whose key is ternary, is fixed in ciphertexts.h.
/// Deviations are on the unit torus.
struct Parameters {
  double ring_log2_sigma = 0;
  uint32_t small_dimension = 0;  ///< n, a multiple of kSmallDegree.
  double small_log2_sigma = 0;
  Gadget key_switch;
  /// The key bits in a step of the blind rotation. With 1 or 2 the small key is binary, with 3 block-binary.
  uint32_t step_bits = 1;
  Gadget rotation;       ///< For the accumulator's masks.
  Gadget rotation_body;  ///< For its body, whose rounding error the key does not multiply.
  Gadget trace;
  Gadget expansion;
  Gadget scheme_switch;
  Gadget selector;  ///< Has kSelectorLevels levels, of which the body uses every second one.
  double log2_failure = kLog2Failure;  ///< The planner keeps every refresh within this.

  constexpr Distribution small_distribution() const {
    return step_bits == kKeyBlock ? Distribution::BlockBinary : Distribution::Binary;
  }
  bool operator==(const Parameters&) const = default;
};

const Parameters& default_parameters();

/// The same with a uniform binary small key, which assumes less and refreshes more slowly.
const Parameters& binary_key_parameters();

/// log2 of the least deviation that is secure for the small key's dimension and distribution.
double secure_small_log2_sigma(const Parameters& parameters);

/// Why keys cannot be made or used with `parameters`, or null if they can: every size is in range, both keys
/// meet the security line, and a refresh meets its failure rate with room for a plan.
const char* flaw_of(const Parameters& parameters);

void write_parameters(files::Writer& writer, const Parameters& parameters);

/// Refuses parameters that have a flaw.
Parameters read_parameters(files::Reader& reader);

}  // namespace lutra::runtime::lhe
