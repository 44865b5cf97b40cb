#include "runtime/trustees/sharing.h"

#include <sodium.h>

#include <algorithm>
#include <bit>

#include "runtime/core/random.h"
#include "runtime/trustees/noise.h"

namespace lutra::runtime::trustees {
namespace {

/// For each piece, the trustees that lack it: trustee t is bit t - 1.
std::vector<unsigned> lacking_sets(const Quorum& quorum) {
  std::vector<unsigned> sets;
  for (unsigned set = 0; set < 1U << quorum.trustees; ++set) {
    if (static_cast<unsigned>(std::popcount(set)) + 1 == quorum.needed) sets.push_back(set);
  }
  return sets;
}

WordPair flooding_noise(const files::Digest& key, const files::Digest& digit) {
  WordPair words = {};
  crypto_generichash(reinterpret_cast<uint8_t*>(words.data()), sizeof words, digit.data(), digit.size(),
                     key.data(), key.size());
  for (uint64_t& word : words) word = static_cast<int64_t>(word) >> (63 - kFloodBits);
  return words;
}

}  // namespace

void write_quorum(files::Writer& writer, const Quorum& quorum) {
  writer.write<uint8_t>(quorum.trustees);
  writer.write<uint8_t>(quorum.needed);
}

Quorum read_quorum(files::Reader& reader) {
  const Quorum quorum = {reader.read<uint8_t>(), reader.read<uint8_t>()};
  reader.require(quorum.is_valid(), "an impossible quorum");
  return quorum;
}

unsigned read_trustee(files::Reader& reader, const Quorum& quorum) {
  const unsigned trustee = reader.read<uint8_t>();
  reader.require(trustee >= 1 && trustee <= quorum.trustees, "there is no such trustee");
  return trustee;
}

size_t count_pieces(const Quorum& quorum) { return lacking_sets(quorum).size(); }

std::vector<size_t> pieces_of(const Quorum& quorum, unsigned trustee) {
  const std::vector<unsigned> sets = lacking_sets(quorum);
  std::vector<size_t> held;
  for (size_t piece = 0; piece < sets.size(); ++piece) {
    if ((sets[piece] >> (trustee - 1) & 1) == 0) held.push_back(piece);
  }
  return held;
}

Share::Share(const files::KeyId& id, const Quorum& quorum, unsigned trustee)
    : id_(id),
      quorum_(quorum),
      trustee_(trustee),
      pieces_(pieces_of(quorum, trustee).size()),
      flood_keys_(pieces_.size()) {}

std::vector<Share> Share::deal(const files::KeyId& id, const Quorum& quorum, std::span<const int8_t> key) {
  Guarded<WidePolynomial> pieces(count_pieces(quorum));
  std::ranges::copy(key, pieces[0].begin());
  Sampler sampler;
  for (WidePolynomial& piece : std::span(pieces).subspan(1)) {
    for (size_t j = 0; j < kWideDegree; ++j) {
      piece[j] = sampler.uniform();
      pieces[0][j] -= piece[j];
    }
  }
  std::vector<Share> shares;
  for (unsigned trustee = 1; trustee <= quorum.trustees; ++trustee) {
    Share share(id, quorum, trustee);
    size_t index = 0;
    for (const size_t piece : pieces_of(quorum, trustee)) share.pieces_[index++] = pieces[piece];
    share.derive_flood_keys();
    shares.push_back(std::move(share));
  }
  return shares;
}

Share Share::read(files::Reader& reader) {
  reader.expect_kind({files::Kind::TrusteeKey});
  const Quorum quorum = read_quorum(reader);
  Share share(reader.key(), quorum, read_trustee(reader, quorum));
  for (WidePolynomial& piece : share.pieces_) reader.read_span(piece);
  reader.expect_end();
  share.derive_flood_keys();
  return share;
}

void Share::write(files::Writer& writer) const {
  write_quorum(writer, quorum_);
  writer.write<uint8_t>(trustee_);
  for (const WidePolynomial& piece : pieces_) writer.write_span(piece);
}

void Share::derive_flood_keys() {
  for (size_t index = 0; index < size(); ++index) {
    const auto piece = files::bytes_of(&pieces_[index]);
    crypto_generichash(flood_keys_[index].data(), sizeof(files::Digest), piece.data(), piece.size(), nullptr,
                       0);
  }
}

std::vector<WordPair> Share::decrypt_partly(const WideDigit& digit) const {
  const files::Digest digest = files::digest_of(files::bytes_of(&digit));
  std::vector<WordPair> partials;
  partials.reserve(size());
  for (size_t index = 0; index < size(); ++index) {
    WordPair& words = partials.emplace_back(flooding_noise(flood_keys_[index], digest));
    for (size_t bit = 0; bit < words.size(); ++bit)
      words[bit] += product_at(digit.mask, pieces_[index], kBitCoefficients[bit]);
  }
  return partials;
}

std::optional<unsigned> open_digit(const WordPair& bodies, std::span<const WordPair> partials) {
  // The room of one more piece is far more than the bootstrap's own noise needs.
  const uint64_t most_noise = (partials.size() + 1) << kFloodBits;
  unsigned digit = 0;
  for (size_t bit = 0; bit < bodies.size(); ++bit) {
    uint64_t phase = bodies[bit];
    for (const WordPair& partial : partials) phase -= partial[bit];
    const bool is_set = phase >> 63 == 0;
    const uint64_t noise = phase - (is_set ? kQuarterTurn : -kQuarterTurn);
    if (std::min(noise, -noise) > most_noise) return std::nullopt;
    digit |= (is_set ? 1U : 0U) << bit;
  }
  return digit;
}

}  // namespace lutra::runtime::trustees
