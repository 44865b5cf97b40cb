#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/core/key_switch.h"
#include "runtime/core/matrices.h"

/// Amortized bootstrapping under a sparse key. Algorithms are numbered as in Guimarães and Pereira, "Fast
/// amortized bootstrapping with small keys and polynomial noise overhead". Deviations are on the unit torus.
namespace lutra::runtime::amortized {

/// What the nonzero coefficients of a sparse key may be: 1; 1 or -1; or anything up to a magnitude.
enum class KeyKind : uint8_t { Binary, Ternary, General };

/// One digit of the distance between two nonzero coefficients.
struct GapDigit {
  size_t unit = 0;
  size_t values = 0;
  size_t first_selector = 0;  ///< Among those of its gap.

  constexpr size_t selectors() const { return values == 2 ? 1 : values; }
};

struct SparseShape {
  KeyKind kind = KeyKind::Ternary;
  uint32_t degree = 0;    ///< n, which is also the number of messages in a batch.
  uint32_t weight = 0;    ///< h, the number of nonzero coefficients.
  uint32_t gap_bits = 0;  ///< log2 B: neighbouring nonzero coefficients are less than B apart.
  double log2_sigma = 0;
  uint32_t magnitude = 1;  ///< Above 1 only for a general key.
  uint32_t digit_bits =
      1;  ///< How many bits of a gap are taken at once. The lowest digit also takes the odd ones.

  constexpr size_t gaps() const { return weight + 1; }
  constexpr unsigned digits() const { return gap_bits / digit_bits; }

  constexpr GapDigit digit(unsigned index) const {
    GapDigit digit = {1, size_t{1} << (digit_bits + gap_bits % digit_bits), 0};
    for (unsigned i = 0; i < index; ++i) {
      digit = {digit.unit * digit.values, size_t{1} << digit_bits, digit.first_selector + digit.selectors()};
    }
    return digit;
  }

  constexpr size_t selectors_per_gap() const { return digit(digits()).first_selector; }

  bool operator==(const SparseShape&) const = default;
};

/// The ring in which tables are rotated. Its key is one uniform ternary polynomial.
struct OutputRing {
  uint32_t degree = 0;  ///< N
  double log2_sigma = 0;
  Gadget masks;  ///< Of a selector.
  Gadget body;
  Gadget automorphism;

  constexpr Ring ring() const { return {1, degree}; }
  constexpr size_t lwe_words() const { return size_t{degree} + 1; }
  constexpr Shape selector_shape() const { return ggsw_shape(ring(), masks, body); }
  bool operator==(const OutputRing&) const = default;
};

/// All that a whole batch needs.
struct BatchParameters {
  OutputRing output;
  SparseShape sparse;
  Gadget reduction;  ///< Of the key switch down to the sparse key.

  /// Messages are packed in the larger of the two rings, which holds both keys.
  constexpr Ring packing_ring() const { return {1, std::max(output.degree, sparse.degree)}; }

  /// The time that one message takes, in steps of a lone rotation. The factors are fitted to measurements.
  constexpr size_t steps() const {
    const double per_gap = sparse.digit_bits == 1 ? 1.3 * sparse.gap_bits
                                                  : 1.15 * sparse.digits() +
                                                        0.1 * static_cast<double>(sparse.selectors_per_gap());
    const double per_value = sparse.kind == KeyKind::Binary ? 0.3 : sparse.kind == KeyKind::Ternary ? 1.5 : 4;
    return static_cast<size_t>(static_cast<double>(sparse.gaps()) * per_gap + sparse.weight * per_value);
  }

  bool operator==(const BatchParameters&) const = default;
};

/// The dense binary key under which messages are rotated one by one, when they are too few for a batch.
struct LoneParameters {
  static constexpr unsigned kKeyDegree = 32;

  uint32_t dimension = 0;  ///< A multiple of kKeyDegree.
  double log2_sigma = 0;
  Gadget key_switch;

  constexpr KeySwitchShape switch_from(const OutputRing& output) const {
    return {output.degree, {dimension / kKeyDegree, kKeyDegree}, key_switch};
  }
  bool operator==(const LoneParameters&) const = default;
};

struct Parameters {
  BatchParameters batch;
  LoneParameters lone;

  /// The fewest messages for which a batch is less work than lone rotations.
  constexpr size_t break_even() const {
    return std::min<size_t>(batch.sparse.degree, batch.steps() * batch.sparse.degree / lone.dimension + 1);
  }

  bool operator==(const Parameters&) const = default;
};

/// The only set that key files may hold. The sparse key protects the ring key, so a lighter one would weaken
/// every ciphertext. A selector's mask takes two levels, which leaves room to read any table off one
/// rotation.
inline constexpr Parameters kSafeParameters = {
    .batch = {.output = {.degree = 2048,
                         .log2_sigma = -48.3,
                         .masks = Gadget::bits(16, 2),
                         .body = {1'600'000, 1},
                         .automorphism = Gadget::bits(16, 2)},
              .sparse = {.kind = KeyKind::Ternary,
                         .degree = 2048,
                         .weight = 64,
                         .gap_bits = 7,
                         .log2_sigma = -21,
                         .digit_bits = 2},
              .reduction = Gadget::bits(2, 9)},
    .lone = {.dimension = 864, .log2_sigma = -18.84, .key_switch = {3, 11}}};

void write_parameters(files::Writer& writer, const Parameters& parameters);

/// Refuses any set but kSafeParameters.
Parameters read_parameters(files::Reader& reader);

}  // namespace lutra::runtime::amortized
