#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/gadget.h"
#include "runtime/lhe/ciphertexts.h"

namespace lutra::files {
class Reader;
class Writer;
}  // namespace lutra::files

namespace lutra::runtime {
class PublicKey;
class SecretKey;
}  // namespace lutra::runtime

namespace lutra::runtime::lhe {

/// A fresh bundle holds the selector levels of this many bytes in each of its blocks.
inline constexpr unsigned kBlockBytes = kDegree / (8 * kSelectorLevels);

/// An encrypted byte string of any length: what input, result and checkpoint files hold.
/// The file that holds it says which key it belongs to.
class Bundle {
 public:
  static Bundle encrypt(const SecretKey& key, std::span<const uint8_t> bytes);
  static Bundle encrypt(const PublicKey& key, std::span<const uint8_t> bytes);

  /// A result, cut to 16 bits a coefficient. `noise` bounds each digit before that rounding.
  static Bundle of_pages(std::span<const Leaf> pages, size_t bytes, double noise);

  std::vector<uint8_t> decrypt(const SecretKey& key) const;

  size_t bytes() const { return bytes_; }
  size_t pages() const { return (bytes_ + kPageBytes - 1) / kPageBytes; }

  /// Made by encryption, so that it has blocks and Evaluator::expand works on it.
  bool fresh() const { return origin_ != Origin::Result; }

  /// A bound on each digit's noise, in NoiseModel's unit.
  double noise() const { return noise_; }

  /// Bytes from 256 `index` on.
  void page(size_t index, Leaf& out) const;

  /// Bytes from 32 `index` on: level l of bit b of byte i is the coefficient i + 32 b + 256 l.
  void block(size_t index, Leaf& out) const;

  void write(files::Writer& writer) const;

  /// Refuses a length that the file cannot hold and a noise bound that is not a small positive number.
  static Bundle read(files::Reader& reader);

 private:
  /// The numbers are stored in files.
  enum class Origin : uint8_t { Result, SecretKey, PublicKey };

  size_t blocks() const { return fresh() ? (bytes_ + kBlockBytes - 1) / kBlockBytes : 0; }

  /// How many words of each ciphertext are stored; a seed stands for the masks under the secret key.
  size_t stored_words() const { return origin_ == Origin::SecretKey ? kDegree : kPolynomials * kDegree; }

  template <class Encrypt>
  void fill(std::span<const uint8_t> bytes, const Gadget& selector, const Encrypt& encrypt);

  template <class Word>
  void unpack(const std::vector<Word>& words, size_t index, uint64_t stream, Leaf& out) const;

  Origin origin_ = Origin::Result;
  size_t bytes_ = 0;
  double noise_ = 0;
  std::array<uint8_t, 32> seed_{};
  std::vector<uint16_t> pages_;
  std::vector<uint32_t> blocks_;
};

}  // namespace lutra::runtime::lhe
