#include "runtime/lhe/bundle.h"

#include <sodium.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/parallel.h"
#include "runtime/core/torus.h"
#include "runtime/core/variance.h"
#include "runtime/keys.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime::lhe {
namespace {

/// Above what any digit may carry and still decrypt at the failure rate.
constexpr double kMaxStoredNoise = 0x1p-13;

/// The up to `size` bytes of one page or block.
std::span<const uint8_t> piece(std::span<const uint8_t> bytes, size_t index, size_t size) {
  return bytes.subspan(index * size, std::min(size, bytes.size() - index * size));
}

/// Bytes past the end count as zeros.
void encode_page(std::span<const uint8_t> bytes, std::span<uint64_t> message) {
  for (size_t j = 0; j < kDegree; ++j) {
    const unsigned digit = j % kPageBytes < bytes.size() ? bytes[j % kPageBytes] >> (j / kPageBytes * 2) : 0;
    message[j] = uint64_t{digit_eighths(digit >> 1 & 1, digit & 1)} << 61;
  }
}

void encode_block(std::span<const uint8_t> bytes, Gadget selector, std::span<uint64_t> message) {
  std::ranges::fill(message, 0);
  for (unsigned level = 0; level < kSelectorLevels; ++level) {
    const uint64_t weight = selector.weight(level);
    for (unsigned bit = 0; bit < 8; ++bit) {
      for (size_t i = 0; i < bytes.size(); ++i) {
        message[i + kBlockBytes * (bit + 8 * level)] = (bytes[i] >> bit & 1) * weight;
      }
    }
  }
}

/// The two bits whose Gray code is the quarter of the torus that `phase` lies in.
unsigned decode_digit(double phase) {
  const unsigned quarter = static_cast<unsigned>(std::floor(4 * phase) + 4) % 4;
  return quarter ^ (quarter >> 1);
}

}  // namespace

/// `encrypt(stream, ciphertext, sampler)` finds the message in the body. Pages take the first streams.
template <class Encrypt>
void Bundle::fill(std::span<const uint8_t> bytes, const Gadget& selector, const Encrypt& encrypt) {
  bytes_ = bytes.size();
  pages_.resize(pages() * stored_words());
  blocks_.resize(blocks() * stored_words());
  parallel_ranges(pages() + blocks(), [&](size_t first, size_t last) {
    Sampler sampler;
    Guarded<uint64_t> ciphertext(kRing.words());
    const auto body = std::span(ciphertext).last(kDegree);
    const auto stored = std::span(ciphertext).last(stored_words());
    for (size_t stream = first; stream < last; ++stream) {
      if (stream < pages()) {
        encode_page(piece(bytes, stream, kPageBytes), body);
        encrypt(stream, ciphertext, sampler);
        std::ranges::transform(stored, &pages_[stream * stored.size()], narrow<uint16_t>);
      } else {
        encode_block(piece(bytes, stream - pages(), kBlockBytes), selector, body);
        encrypt(stream, ciphertext, sampler);
        std::ranges::transform(stored, &blocks_[(stream - pages()) * stored.size()], narrow<uint32_t>);
      }
    }
  });
}

Bundle Bundle::encrypt(const SecretKey& key, std::span<const uint8_t> bytes) {
  const double sigma = std::exp2(key.parameters().ring_log2_sigma);
  Bundle bundle;
  bundle.origin_ = Origin::SecretKey;
  bundle.noise_ = sigma * sigma + rounding_variance(0x1p-16);
  bundle.seed_ = fresh_seed();
  bundle.fill(bytes, key.parameters().selector,
              [&](size_t stream, std::span<uint64_t> out, Sampler& sampler) {
                key.ring_key().encrypt(bundle.seed_, stream, out.last(kDegree), sigma, sampler);
              });
  return bundle;
}

Bundle Bundle::encrypt(const PublicKey& key, std::span<const uint8_t> bytes) {
  const double sigma = std::exp2(key.parameters().ring_log2_sigma);
  const std::vector<uint64_t> zeros = key.rows();
  Bundle bundle;
  bundle.origin_ = Origin::PublicKey;
  bundle.noise_ = stage_noise(key.parameters()).public_key + storage_noise(16);
  bundle.fill(bytes, key.parameters().selector, [&](size_t, std::span<uint64_t> out, Sampler& sampler) {
    encrypt_with_zeros(kRing, zeros, out, sigma, sampler);
  });
  return bundle;
}

Bundle Bundle::of_pages(std::span<const Leaf> pages, size_t bytes, double noise) {
  Bundle bundle;
  bundle.bytes_ = bytes;
  bundle.noise_ = noise + storage_noise(16);
  if (pages.size() != bundle.pages()) throw std::invalid_argument("a result's pages do not match its length");
  bundle.pages_.resize(pages.size() * kRing.words());
  for (size_t i = 0; i < pages.size(); ++i) {
    std::ranges::transform(pages[i].coefficients, &bundle.pages_[i * kRing.words()], to_word<uint16_t>);
  }
  return bundle;
}

std::vector<uint8_t> Bundle::decrypt(const SecretKey& key) const {
  std::vector<uint8_t> bytes(pages() * kPageBytes);
  parallel_ranges(pages(), [&](size_t first, size_t last) {
    Buffer<Leaf> leaf(1);
    for (size_t index = first; index < last; ++index) {
      page(index, leaf[0]);
      std::vector<double> phase = key.ring_key().phase(leaf[0].coefficients);
      for (size_t j = 0; j < kDegree; ++j) {
        bytes[index * kPageBytes + j % kPageBytes] |= decode_digit(phase[j]) << (j / kPageBytes * 2);
      }
      sodium_memzero(phase.data(), phase.size() * sizeof(double));  // exact noise would give the key away
    }
  });
  bytes.resize(bytes_);
  return bytes;
}

template <class Word>
void Bundle::unpack(const std::vector<Word>& words, size_t index, uint64_t stream, Leaf& out) const {
  if (index >= words.size() / stored_words()) throw std::out_of_range("a bundle has no such ciphertext");
  const std::span values(out.coefficients);
  if (origin_ == Origin::SecretKey) load_masks(seed_, stream, values.first(kRing.dimension()));
  std::ranges::transform(std::span(words).subspan(index * stored_words(), stored_words()),
                         values.last(stored_words()).begin(), [](Word word) { return to_real(word); });
}

void Bundle::page(size_t index, Leaf& out) const { unpack(pages_, index, index, out); }

void Bundle::block(size_t index, Leaf& out) const { unpack(blocks_, index, pages() + index, out); }

void Bundle::write(files::Writer& writer) const {
  writer.write<Origin>(origin_);
  writer.write<uint64_t>(bytes_);
  writer.write<double>(noise_);
  if (origin_ == Origin::SecretKey) writer.write_span(seed_);
  writer.write_span(pages_);
  writer.write_span(blocks_);
}

Bundle Bundle::read(files::Reader& reader) {
  Bundle bundle;
  bundle.origin_ = reader.read_enum(Origin::PublicKey, "an unknown kind of ciphertext");
  bundle.bytes_ = reader.read<uint64_t>();
  reader.expect_room(bundle.bytes_);
  bundle.noise_ = reader.read<double>();
  const double least = bundle.origin_ == Origin::SecretKey ? rounding_variance(0x1p-16) : storage_noise(16);
  reader.require(
      bundle.noise_ >= (bundle.bytes_ == 0 ? 0 : least * 0.999) && bundle.noise_ <= kMaxStoredNoise,
      "an impossible noise bound");
  if (bundle.origin_ == Origin::SecretKey) reader.read_span(bundle.seed_);
  bundle.pages_ = reader.read_vector<uint16_t>(bundle.pages() * bundle.stored_words());
  bundle.blocks_ = reader.read_vector<uint32_t>(bundle.blocks() * bundle.stored_words());
  return bundle;
}

}  // namespace lutra::runtime::lhe
