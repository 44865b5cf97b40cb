#include "runtime/trustees/wide_key.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/parallel.h"
#include "runtime/lhe/prepared_keys.h"
#include "runtime/trustees/sharing.h"

namespace lutra::runtime::trustees {
namespace {

constexpr size_t kResidues = kWidePrimes.size() * kWideDegree;

/// About 30 MB of the key are made at a time.
constexpr size_t kRowsAtOnce = 512;

/// `integer(j)` is called once for each coefficient.
template <class Integer>
void transform_integers(const Integer& integer, Guarded<uint64_t>& residues) {
  const auto& primes = wide_primes();
  for (size_t j = 0; j < kWideDegree; ++j) {
    const auto value = integer(j);
    for (size_t i = 0; i < primes.size(); ++i)
      residues[i * kWideDegree + j] = primes[i].modulus().from_signed(value);
  }
  for (size_t i = 0; i < primes.size(); ++i) primes[i].ntt().forward(&residues[i * kWideDegree]);
}

/// Encrypts the rows of a key, on one thread.
class RowEncryptor {
 public:
  RowEncryptor(const Guarded<uint64_t>& transformed_key, const Seed& seed)
      : key_(transformed_key), seed_(seed) {}

  void encrypt(size_t row, uint64_t bit, uint8_t* body) {
    // The sampler's unit is 2^-64, and the key's is 1 / q.
    const double sigma = std::exp2(kWideLog2Sigma + kWideModulusBits - 64);
    transform_integers([&](size_t) { return static_cast<int64_t>(sampler_.noise(sigma)); }, noise_);
    expand_seed(seed_, row, std::as_writable_bytes(std::span(masks_)));
    const bool is_for_mask = row % kWideRows < kWideLevels;
    size_t at = 0;
    for (const WidePrime& prime : wide_primes()) {
      const Modulus modulus = prime.modulus();
      const uint64_t message = bit * prime.weight(row % kWideLevels);
      // The masks come from a seed, so a mask row's message goes into its body, as -message * key.
      const uint64_t on_mask = is_for_mask ? modulus.value() - message : 0;
      const uint64_t on_body = is_for_mask ? 0 : message;
      for (const size_t end = at + kWideDegree; at < end; ++at) {
        const Wide product = Wide{residue_at(masks_.data(), at) + on_mask} * key_[at];
        const uint64_t residue = modulus.reduce_wide(product + noise_[at] + on_body);
        std::memcpy(body + at * kResidueBytes, &residue, kResidueBytes);
      }
    }
  }

 private:
  const Guarded<uint64_t>& key_;
  Seed seed_;
  Sampler sampler_;
  Guarded<uint64_t> noise_{kResidues};
  Buffer<uint8_t> masks_{kWideRowBytes + 1};
};

}  // namespace

Guarded<int8_t> wide_secret(const SecretKey& secret) {
  return secret.derive("trustees", kWideDegree, Distribution::Ternary);
}

unsigned wide_step_bits(const lhe::Parameters& parameters) {
  return parameters.small_distribution() == Distribution::BlockBinary ? kKeyBlock : 1;
}

SmallDigit small_digit(const ServerKey& key, const lhe::Leaf& page, unsigned byte, unsigned place) {
  Buffer<double> large(lhe::kRing.dimension() + 1);
  extract(lhe::kRing, page.coefficients.data(), byte + lhe::kPageBytes * place, large.data());
  SmallDigit small(key.parameters().small_dimension + 1);
  key.get<lhe::PreparedKeys>().key_switch.apply(large.data(), small.data(), 1);
  return small;
}

void WideKey::write(const SecretKey& secret, const Quorum& quorum, files::Writer& writer) {
  const Guarded<int8_t> bits = lhe::small_key(secret);
  const Guarded<int8_t> wide = wide_secret(secret);
  Guarded<uint64_t> transformed(kResidues);
  transform_integers([&](size_t j) { return wide[j]; }, transformed);
  const Seed seed = fresh_seed();
  write_quorum(writer, quorum);
  writer.write_span(seed);

  const size_t rows = bits.size() * kWideRows;
  Buffer<uint8_t> bodies(kRowsAtOnce * kWideRowBytes);
  for (size_t done = 0; done < rows; done += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, rows - done);
    parallel_ranges(count, [&](size_t first, size_t last) {
      RowEncryptor encryptor(transformed, seed);
      for (size_t i = first; i < last; ++i)
        encryptor.encrypt(done + i, bits[(done + i) / kWideRows] != 0, &bodies[i * kWideRowBytes]);
    });
    writer.write_bytes({bodies.data(), count * kWideRowBytes});
  }
}

WideKey::WideKey(files::Reader& reader, const lhe::Parameters& checked)
    : parameters_(checked), quorum_(read_quorum(reader)) {
  reader.read_span(seed_);
  bodies_ = reader.take(size_t{checked.small_dimension} * kWideRows * kWideRowBytes);
}

void WideKey::load_rows(size_t first, size_t count, uint8_t* masks, uint8_t* bodies) const {
  for (size_t i = 0; i < count; ++i)
    expand_seed(seed_, first + i,
                std::as_writable_bytes(std::span(masks + i * kWideRowBytes, kWideRowBytes)));
  bodies_.read(first * kWideRowBytes, {bodies, count * kWideRowBytes});
}

}  // namespace lutra::runtime::trustees
