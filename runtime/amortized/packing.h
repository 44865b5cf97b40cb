#pragma once

#include <span>
#include <vector>

#include "runtime/amortized/sparse_key.h"
#include "runtime/core/automorphisms.h"

namespace lutra::runtime::amortized {

/// An RLWE ciphertext under the sparse key, modulo 2N. The body is rounded down, so that a phase in [0, 1/2)
/// becomes one in [0, N). Under a general key the mask is odd.
struct PackedTurns {
  std::vector<uint32_t> mask;
  std::vector<uint32_t> body;
};

/// Gathers LWE ciphertexts under the output key into one ciphertext under the sparse key (Algorithm 6, lines
/// 3 and 4). It packs by a tree of automorphisms, whose keys are a hundredth of a packing key switch's.
class Packing {
 public:
  static void write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                    const SparseKey& sparse_key);

  Packing(files::Reader& reader, const BatchParameters& parameters);

  /// Coefficient i has the phase of ciphertext i, and zero past the last. They lie one after another.
  PackedTurns apply(std::span<const double> lwes) const;

 private:
  Buffer<double> pack(std::span<const double> lwes) const;
  Buffer<double> reduce_weight(const double* packed) const;
  PackedTurns to_turns(const double* reduced) const;

  BatchParameters parameters_;
  Ring ring_;
  Automorphisms automorphisms_;
  Matrices reduction_;
};

}  // namespace lutra::runtime::amortized
