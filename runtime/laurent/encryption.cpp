#include "runtime/laurent/encryption.h"

#include <bit>
#include <cstring>

#include "runtime/core/random.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

size_t residue_bytes(const Modulus& modulus) { return (std::bit_width(modulus.value()) + 7) / 8; }

/// The transform of uniform coefficients. Words beyond the last whole multiple of the prime are passed over.
void expand_mask(const RnsRing& ring, const Seed& seed, unsigned place, Row& mask) {
  const Modulus modulus = ring[place];
  const uint64_t limit = UINT64_MAX / modulus.value() * modulus.value();
  std::array<uint64_t, 512> words;
  size_t filled = 0;
  for (uint64_t stream = uint64_t{place} << 32; filled < mask.size(); ++stream) {
    expand_seed(seed, stream, std::as_writable_bytes(std::span(words)));
    for (const uint64_t word : words) {
      if (word < limit && filled < mask.size()) mask[filled++] = modulus.reduce(word);
    }
  }
  ring.ntt(place).forward(mask.data());
}

void pack_residues(const Row& row, size_t width, std::vector<uint8_t>& bytes) {
  bytes.resize(row.size() * width + sizeof(uint64_t));
  for (size_t i = 0; i < row.size(); ++i) std::memcpy(&bytes[i * width], &row[i], sizeof(uint64_t));
  bytes.resize(row.size() * width);
}

void unpack_residues(std::span<const uint8_t> bytes, size_t width, Row& row) {
  row[0] = 0;
  std::memcpy(row.data(), bytes.data(), width);
  // Residues have four bytes or more, so the word that ends where a later one does lies inside `bytes`.
  for (size_t i = 1; i < row.size(); ++i) {
    std::memcpy(&row[i], &bytes[(i + 1) * width - sizeof(uint64_t)], sizeof(uint64_t));
    row[i] >>= 64 - 8 * width;
  }
}

std::array<Polynomial, 2> read_encryption(files::Reader& reader, const RnsRing& ring, KeyBasis basis) {
  reader.expect_room(encryption_bytes(ring, basis));
  const Basis places = ring.places(basis);
  Seed seed;
  reader.read_span(seed);
  std::array parts = {ring.allocate(places), ring.allocate(places)};
  for (const unsigned place : places) {
    const size_t width = residue_bytes(ring[place]);
    unpack_residues(reader.read_bytes(ring.degree() * width), width, parts[0][place]);
    reader.require(std::ranges::max(parts[0][place]) < ring[place].value(), "a residue exceeds its prime");
  }
  for_each_prime(places, [&](unsigned place) {
    ring.ntt(place).forward(parts[0][place].data());
    expand_mask(ring, seed, place, parts[1][place]);
  });
  return parts;
}

}  // namespace

BgvSecret::BgvSecret(const RnsRing& ring, std::span<const int8_t> coefficients)
    : ring_(&ring), rows_(size_t{ring.size()} * ring.degree()) {
  for_each_prime(ring.places(ring.full()), [&](unsigned place) {
    ring.transform(coefficients, place, &rows_[size_t{place} * ring.degree()]);
  });
}

void BgvSecret::write_encryption(files::Writer& writer, const Basis& basis, const Message& message) const {
  const size_t degree = ring_->degree();
  const Seed seed = fresh_seed();
  Sampler sampler;
  Guarded<int64_t> noise(degree);
  for (int64_t& value : noise) {
    value =
        static_cast<int64_t>(sampler.noise(kNoiseDeviation * 0x1p-64) * ring_->parameters().plain_modulus());
  }
  std::vector<std::vector<uint8_t>> bodies(ring_->size());
  for_each_prime(basis, [&](unsigned place) {
    const Modulus modulus = (*ring_)[place];
    Row mask(degree);
    expand_mask(*ring_, seed, place, mask);
    // The body is secret until the noise is in, and is overwritten in place.
    Row body(degree);
    message(place, body);
    const uint64_t* secret = row(place);
    for (size_t i = 0; i < degree; ++i)
      body[i] = modulus.subtract(body[i], modulus.multiply(mask[i], secret[i]));
    ring_->ntt(place).inverse(body.data());
    for (size_t i = 0; i < degree; ++i) body[i] = modulus.add(body[i], modulus.from_signed(noise[i]));
    pack_residues(body, residue_bytes(modulus), bodies[place]);
  });
  writer.write_span(seed);
  for (const unsigned place : basis) writer.write_bytes(bodies[place]);
}

void BgvSecret::write_ciphertext(files::Writer& writer, std::span<const int32_t> message) const {
  write_encryption(
      writer, ring_->places({ring_->full().primes}),
      [&](unsigned place, std::span<uint64_t> out) { ring_->transform(message, place, out.data()); });
}

void BgvSecret::write_key(files::Writer& writer, const SwitchingKey& key) const {
  const Basis special = ring_->places({0, key.basis.special});
  const std::vector<uint32_t> order = substitution_order(ring_->degree(), key.power);
  for (const Basis& digit : ring_->digits(key.basis)) {
    write_encryption(writer, ring_->places(key.basis), [&](unsigned place, std::span<uint64_t> out) {
      std::ranges::fill(out, 0);
      if (place < digit.front() || place > digit.back()) return;
      const Modulus modulus = (*ring_)[place];
      const Factor scale = modulus.factor(ring_->product(special, place));
      const uint64_t* secret = row(place);
      for (size_t i = 0; i < out.size(); ++i) {
        out[i] = modulus.multiply(key.power == 0 ? modulus.multiply(secret[i], secret[i]) : secret[order[i]],
                                  scale);
      }
    });
  }
}

std::vector<int64_t> BgvSecret::phase(const Ciphertext& x) const {
  const Modulus modulus = (*ring_)[0];
  Guarded<uint64_t> sum(ring_->degree());
  for (size_t i = 0; i < sum.size(); ++i) {
    sum[i] = modulus.add(x.parts[0][0][i], modulus.multiply(x.parts[1][0][i], row(0)[i]));
  }
  ring_->ntt(0).inverse(sum.data());
  std::vector<int64_t> phase(sum.size());
  std::ranges::transform(sum, phase.begin(), [=](uint64_t residue) { return modulus.centre(residue); });
  return phase;
}

Ciphertext fresh_outline(const Chain& chain) {
  const Parameters& parameters = chain.parameters();
  const uint64_t plain = parameters.plain_modulus();
  return {{}, chain.full().primes, plain, fresh_bound(parameters) + plaintext_bound(parameters, plain)};
}

Ciphertext read_ciphertext(files::Reader& reader, const RnsRing& ring) {
  Ciphertext x = fresh_outline(ring);
  for (Polynomial& part : read_encryption(reader, ring, {x.primes})) x.parts.push_back(std::move(part));
  return x;
}

void read_switching_key(files::Reader& reader, const RnsRing& ring, SwitchingKey& key) {
  key.digits.resize(ring.digits(key.basis).size());
  for (auto& digit : key.digits) digit = read_encryption(reader, ring, key.basis);
}

uint64_t encryption_bytes(const Chain& chain, KeyBasis basis) {
  uint64_t bytes = sizeof(Seed);
  for (const unsigned place : chain.places(basis)) bytes += chain.degree() * residue_bytes(chain[place]);
  return bytes;
}

}  // namespace lutra::runtime::laurent
