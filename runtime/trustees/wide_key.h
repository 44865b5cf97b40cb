#pragma once

#include <cstring>
#include <span>
#include <stop_token>
#include <vector>

#include "files/reader.h"
#include "files/writer.h"
#include "lutra/keys.h"
#include "runtime/keys.h"
#include "runtime/trustees/wide_ring.h"

namespace lutra::runtime::trustees {

/// A GGSW ciphertext's rows: the levels of the mask, then those of the body.
inline constexpr unsigned kWideRows = 2 * kWideLevels;
/// One polynomial's transform modulo one prime, and then modulo the other.
inline constexpr size_t kWideRowBytes = kWidePrimes.size() * kWideDegree * kResidueBytes;

/// The wide ring's ternary key, of which trustees hold pieces.
Guarded<int8_t> wide_secret(const SecretKey& secret);

/// The bits of the small key that one step of the rotation takes.
unsigned wide_step_bits(const lhe::Parameters& parameters);

/// An LWE ciphertext under the small key.
using SmallDigit = std::vector<uint32_t>;

/// Bits 2 `place` and 2 `place` + 1 of a page's `byte`. Nothing of its other digits comes along.
SmallDigit small_digit(const ServerKey& key, const lhe::Leaf& page, unsigned byte, unsigned place);

/// Encryptions of the small key's bits in the wide ring. They stay in their file, and pass through the cache
/// once for each batch, so this takes no memory and no time to load.
class WideKey {
 public:
  /// The digits that should share a thread's pass over the key, which costs about as much as one of them.
  static constexpr size_t kBatch = 16;

  static void write(const SecretKey& secret, const Quorum& quorum, files::Writer& writer);

  WideKey(files::Reader& reader, const lhe::Parameters& checked);

  const Quorum& quorum() const { return quorum_; }

  /// Rotates a leaf of -1/4 by each digit, on all cores. Throws `Stopped`.
  std::vector<WideLeaf> rotate(std::span<const SmallDigit> digits, const std::stop_token& stop = {}) const;

  /// The masks and the bodies of `count` rows, counted through all the bits.
  void load_rows(size_t first, size_t count, uint8_t* masks, uint8_t* bodies) const;

 private:
  void rotate_batch(std::span<const SmallDigit> digits, WideLeaf* leaves, const std::stop_token& stop) const;

  lhe::Parameters parameters_;
  Quorum quorum_;
  Seed seed_{};
  files::Region bodies_;
};

/// Reads a whole word, so one more byte must follow the last residue.
inline uint64_t residue_at(const uint8_t* bytes, size_t index) {
  uint64_t word = 0;
  std::memcpy(&word, bytes + index * kResidueBytes, sizeof word);
  return word & ((uint64_t{1} << 8 * kResidueBytes) - 1);
}

}  // namespace lutra::runtime::trustees
