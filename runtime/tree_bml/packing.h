#pragma once

#include "runtime/tree_bml/parameters.h"

namespace lutra::runtime::tree_bml {

/// The key of the rotate-based packing key switch (Algorithm 6 of the Tree-BML paper).
///
/// An entry of a test polynomial fills every 2^theta-th coefficient of its box. The key switches an LWE
/// ciphertext to a *comb*: a GLWE ciphertext with that message in the first entry, and zero elsewhere.
/// Rotating the comb moves it to any other entry, so one key serves them all, and one comb serves every use
/// of a value.
class PackingKey {
 public:
  /// The combs of this key start at coefficient `first_tooth`.
  static void write(files::Writer& writer, const Parameters& parameters, const GlweKey& key,
                    unsigned first_tooth = 0);

  static uint64_t file_bytes(const Parameters& parameters);
  static uint64_t memory_bytes(const Parameters& parameters);

  PackingKey(files::Reader& reader, const Parameters& parameters, unsigned first_tooth = 0);

  /// The combs, one after another. It uses every core.
  Buffer<double> to_combs(std::span<const Lwe> ciphertexts) const;

 private:
  /// One polynomial, the mask or the body, of each comb.
  void sum_rows(std::span<const Lwe> ciphertexts, unsigned polynomial, double* combs) const;

  Parameters parameters_;
  unsigned first_tooth_;
  size_t count_;           ///< Of rows: a level of the gadget for each coefficient of the key.
  Buffer<uint32_t> rows_;  ///< [polynomial][row][coefficient]
};

/// Adds `value` to the entry of a polynomial that starts at `first_tooth`.
void add_to_teeth(const Parameters& parameters, unsigned first_tooth, double value, double* polynomial);

}  // namespace lutra::runtime::tree_bml
