#pragma once

#include <optional>
#include <span>
#include <vector>

#include "files/reader.h"
#include "files/writer.h"
#include "lutra/keys.h"
#include "runtime/core/memory.h"
#include "runtime/trustees/wide_ring.h"

/// Replicated sharing of the wide key. For each set of one trustee fewer than a quorum there is a piece,
/// which they lack and all others hold. The pieces are uniform modulo 2^64, and sum to the key.
namespace lutra::runtime::trustees {

void write_quorum(files::Writer& writer, const Quorum& quorum);
/// Refuses one that is not valid.
Quorum read_quorum(files::Reader& reader);
/// A byte, from 1 to the number of trustees.
unsigned read_trustee(files::Reader& reader, const Quorum& quorum);

size_t count_pieces(const Quorum& quorum);

/// The numbers of the pieces that a trustee holds, rising. Trustees count from 1.
std::vector<size_t> pieces_of(const Quorum& quorum, unsigned trustee);

/// One trustee's pieces, in guarded memory.
class Share {
 public:
  /// A share for each trustee, in order.
  static std::vector<Share> deal(const files::KeyId& id, const Quorum& quorum, std::span<const int8_t> key);
  static Share read(files::Reader& reader);
  void write(files::Writer& writer) const;

  const files::KeyId& id() const { return id_; }
  const Quorum& quorum() const { return quorum_; }
  unsigned trustee() const { return trustee_; }

  /// How many pieces it holds; `index` counts those.
  size_t size() const { return pieces_.size(); }
  const WidePolynomial& piece(size_t index) const { return pieces_[index]; }

  /// For each piece, the mask times the piece, plus flooding noise. That noise is a hash of the digit under
  /// a key made from the piece, so every holder of a piece gives the same words, every time.
  std::vector<WordPair> decrypt_partly(const WideDigit& digit) const;

 private:
  Share(const files::KeyId& id, const Quorum& quorum, unsigned trustee);

  void derive_flood_keys();

  files::KeyId id_;
  Quorum quorum_;
  unsigned trustee_;
  Guarded<WidePolynomial> pieces_;
  Guarded<files::Digest> flood_keys_;
};

/// A digit's two bits, from the partial decryptions by all the pieces. Nothing if they leave more noise than
/// flooding can.
std::optional<unsigned> open_digit(const WordPair& bodies, std::span<const WordPair> partials);

}  // namespace lutra::runtime::trustees
