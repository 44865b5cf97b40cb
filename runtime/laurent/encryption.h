#pragma once

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/laurent/bgv.h"

/// Seeded BGV encryptions. In a file each is a fresh seed, which stands for the mask's coefficients, and then
/// the body's coefficients prime by prime, in as many bytes as that prime has.
namespace lutra::runtime::laurent {

/// The client's side: the BGV secret, in guarded memory.
class BgvSecret {
 public:
  /// `ring` must outlive this.
  BgvSecret(const RnsRing& ring, std::span<const int8_t> coefficients);

  /// Encrypts a message modulo p^r, given in balanced coefficients, under all of the ciphertext primes.
  void write_ciphertext(files::Writer& writer, std::span<const int32_t> message) const;

  /// Writes the digits of a key that has the basis and the power of `key`.
  void write_key(files::Writer& writer, const SwitchingKey& key) const;

  /// Message plus noise, for two parts and noise below half of the first prime.
  std::vector<int64_t> phase(const Ciphertext& x) const;

 private:
  /// Fills a row with the message's transform at a place.
  using Message = std::function<void(unsigned place, std::span<uint64_t> row)>;

  void write_encryption(files::Writer& writer, const Basis& basis, const Message& message) const;
  const uint64_t* row(unsigned place) const { return &rows_[size_t{place} * ring_->degree()]; }

  const RnsRing* ring_;
  Guarded<uint64_t> rows_;
};

/// A ciphertext with no parts that stands for any that `write_ciphertext` makes.
Ciphertext fresh_outline(const Chain& chain);

Ciphertext read_ciphertext(files::Reader& reader, const RnsRing& ring);

/// Fills the digits of a key whose basis and power are set.
void read_switching_key(files::Reader& reader, const RnsRing& ring, SwitchingKey& key);

/// The size of one encryption in a file.
uint64_t encryption_bytes(const Chain& chain, KeyBasis basis);

}  // namespace lutra::runtime::laurent
