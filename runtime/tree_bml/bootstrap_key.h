#pragma once

#include <variant>
#include <vector>

#include "runtime/core/key_switch.h"
#include "runtime/core/matrices.h"

/// What `tree-bml` and `sorted` share: the keys of a programmable bootstrap in a ring of rank 1.
namespace lutra::runtime {

/// An LWE ciphertext under a ring key's coefficients: masks and then a body, as reals modulo 1.
using Lwe = std::vector<double>;

/// `sum` += `factor` * `term`. An empty `sum` is zero.
void add_multiple(Lwe& sum, double factor, std::span<const double> term);

/// Deviations are on the unit torus.
struct BootstrapParameters {
  Ring ring;
  Distribution ring_distribution = Distribution::Ternary;
  double ring_log2_sigma = 0;
  Ring small;  ///< The small key, which is binary. A degree above 1 selects the quick, less exact key switch.
  double small_log2_sigma = 0;
  Gadget key_switch;
  bool paired = false;   ///< The blind rotation takes two key bits a step.
  Gadget rotation;       ///< For the accumulator's mask.
  Gadget rotation_body;  ///< For its body, whose rounding error the key does not multiply.

  unsigned small_dimension() const { return static_cast<unsigned>(small.dimension()); }
  size_t steps() const { return small.dimension() / (paired ? 2 : 1); }
  KeySwitchShape key_switch_shape() const { return {ring.dimension(), small, key_switch}; }
  Shape rotation_shape() const { return ggsw_shape(ring, rotation, rotation_body, paired ? 2 : 1); }

  /// Both keys meet the line for 128-bit security.
  bool is_secure() const;

  /// The expected sum of the squares of the ring key's coefficients.
  double ring_weight() const;

  /// The variance that each stage adds.
  double key_switch_noise() const;
  double rotation_noise() const;

  uint64_t file_bytes() const;
  uint64_t memory_bytes() const;

  /// Every field, in the order of the files.
  std::vector<double> numbers() const;
};

/// The size in a file of `rows` seeded GLWE ciphertexts whose bodies keep `word_bytes` of each word.
constexpr uint64_t seeded_rows_bytes(Ring ring, size_t rows, size_t word_bytes) {
  return sizeof(Seed) + 1 + rows * ring.degree * word_bytes;
}

/// Reads a section's parameters, and refuses any but `known`.
void expect_parameters(files::Reader& reader, const std::vector<double>& known);

class BootstrapKey {
 public:
  static void write(files::Writer& writer, const BootstrapParameters& parameters, const GlweKey& ring,
                    std::span<const int8_t> small);

  BootstrapKey(files::Reader& reader, const BootstrapParameters& parameters);

  /// The ciphertexts under the small key, in 32-bit words.
  std::vector<std::vector<uint32_t>> to_small_key(std::span<const Lwe> ciphertexts) const;

  const Matrices& rotation() const { return rotation_; }

 private:
  size_t small_words_;
  std::variant<KeySwitch, ModuleKeySwitch> key_switch_;
  Matrices rotation_;
};

}  // namespace lutra::runtime
