#include "runtime/tree_bml/packing.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"

namespace lutra::runtime::tree_bml {
namespace {

/// How many ciphertexts share a pass over the key. Their sums stay in the L2 cache.
constexpr size_t kCombsPerPass = 16;

size_t packing_rows(const Parameters& parameters) {
  return parameters.bootstrap.ring.dimension() * parameters.packing.levels;
}

/// The balanced digits of each mask, negated.
void write_mask_digits(std::span<const double> masks, Gadget gadget, uint32_t* digits) {
  for (const double mask : masks) {
    double rest = nearest_small(mask) - mask;
    for (unsigned level = 0; level < gadget.levels; ++level) {
      rest *= gadget.base;
      const double digit = nearest_small(rest);
      *digits++ = static_cast<int32_t>(digit);
      rest -= digit;
    }
  }
}

}  // namespace

void add_to_teeth(const Parameters& parameters, unsigned first_tooth, double value, double* polynomial) {
  for (unsigned at = 0; at < parameters.box(); at += parameters.rows()) polynomial[first_tooth + at] += value;
}

void PackingKey::write(files::Writer& writer, const Parameters& parameters, const GlweKey& key,
                       unsigned first_tooth) {
  write_matrices(writer, key, std::exp2(parameters.packing_log2_sigma),
                 mask_shape(key.ring(), parameters.packing), key.ring().dimension(),
                 [&](size_t index, unsigned /*input*/, std::span<uint64_t> comb) {
                   for (unsigned at = 0; at < parameters.box(); at += parameters.rows()) {
                     comb[first_tooth + at] = int64_t{key.coefficients()[index]};
                   }
                 });
}

uint64_t PackingKey::file_bytes(const Parameters& parameters) {
  return seeded_rows_bytes(parameters.bootstrap.ring, packing_rows(parameters), sizeof(uint32_t));
}

uint64_t PackingKey::memory_bytes(const Parameters& parameters) {
  return packing_rows(parameters) * parameters.bootstrap.ring.words() * sizeof(uint32_t);
}

PackingKey::PackingKey(files::Reader& reader, const Parameters& parameters, unsigned first_tooth)
    : parameters_(parameters), first_tooth_(first_tooth), count_(packing_rows(parameters)) {
  const Ring ring = parameters.bootstrap.ring;
  const SeededRows seeded(reader, ring, count_);
  rows_ = Buffer<uint32_t>(count_ * ring.words());
  parallel_ranges(count_, [&](size_t first, size_t last) {
    Buffer<double> ciphertext(ring.words());
    for (size_t row = first; row < last; ++row) {
      seeded.load(row, ciphertext.data());
      for (size_t polynomial = 0; polynomial < ring.polynomials(); ++polynomial) {
        const double* from = &ciphertext[polynomial * ring.degree];
        std::transform(from, from + ring.degree, &rows_[(polynomial * count_ + row) * ring.degree],
                       to_word<uint32_t>);
      }
    }
  });
}

void PackingKey::sum_rows(std::span<const Lwe> ciphertexts, unsigned polynomial, double* combs) const {
  thread_local Scratch<uint32_t> scratch;
  const Ring ring = parameters_.bootstrap.ring;
  uint32_t* sums = scratch.get(kCombsPerPass * (ring.degree + count_));
  uint32_t* digits = sums + kCombsPerPass * ring.degree;
  std::fill(sums, digits, 0);
  for (size_t i = 0; i < ciphertexts.size(); ++i) {
    write_mask_digits({ciphertexts[i].data(), ring.dimension()}, parameters_.packing, digits + i * count_);
  }
  kernels().sum_word_rows(
      {&rows_[polynomial * count_ * ring.degree], count_, ring.degree, digits, sums, ciphertexts.size()});
  for (size_t i = 0; i < ciphertexts.size(); ++i, sums += ring.degree) {
    double* out = combs + i * ring.words() + size_t{polynomial} * ring.degree;
    std::transform(sums, sums + ring.degree, out, to_real<uint32_t>);
    if (polynomial == ring.rank) add_to_teeth(parameters_, first_tooth_, centred(ciphertexts[i].back()), out);
  }
}

Buffer<double> PackingKey::to_combs(std::span<const Lwe> ciphertexts) const {
  if (ciphertexts.empty()) return {};
  const Ring ring = parameters_.bootstrap.ring;
  Buffer<double> combs(ciphertexts.size() * ring.words());
  const size_t passes = (ciphertexts.size() + kCombsPerPass - 1) / kCombsPerPass;
  parallel_ranges(passes * ring.polynomials(), [&](size_t first, size_t last) {
    for (size_t task = first; task < last; ++task) {
      const size_t start = task % passes * kCombsPerPass;
      sum_rows(ciphertexts.subspan(start, std::min(kCombsPerPass, ciphertexts.size() - start)), task / passes,
               &combs[start * ring.words()]);
    }
  });
  return combs;
}

}  // namespace lutra::runtime::tree_bml
