// With Z = X^w and w = N / n, write the secret as the sum of X^j S_j(Z) and a mask as the sum of X^-j A_j(Z).
// The part of their product that is a polynomial in Z, where the messages lie, is the sum of A_j S_j. So this
// is a key switch in the small ring, from a key of rank w to a key of rank 1.

#include "runtime/laurent/switch_back.h"

#include <cmath>
#include <stdexcept>

#include "runtime/core/torus.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

/// Times (q - 1) / p, a phase m + pe modulo q becomes (m / p - (m + pe) / pq) q: BGV's encoding becomes
/// BFV's.
std::vector<uint32_t> to_torus(const RnsRing& ring, const Row& transformed) {
  const Modulus modulus = ring[0];
  const Factor scale = modulus.factor(modulus.value() / ring.parameters().prime);
  std::vector<uint64_t> row(transformed.begin(), transformed.end());
  ring.ntt(0).inverse(row.data());
  std::vector<uint32_t> words(row.size());
  std::ranges::transform(row, words.begin(), [&](uint64_t residue) {
    return narrow<uint32_t>(modulus.factor(modulus.multiply(residue, scale)).quotient);
  });
  return words;
}

/// Coefficient `index` - `back` of a polynomial modulo X^size + 1.
uint32_t coefficient_before(std::span<const uint32_t> polynomial, size_t index, size_t back) {
  return back <= index ? polynomial[index - back] : -polynomial[polynomial.size() + index - back];
}

}  // namespace

void SwitchBack::write(files::Writer& writer, const Parameters& parameters,
                       std::span<const int8_t> bgv_secret, std::span<const int8_t> small_secret) {
  const size_t small = parameters.small_dimension;
  const size_t rank = parameters.degree / small;
  Guarded<int8_t> components(parameters.degree);
  for (size_t i = 0; i < parameters.degree; ++i) components[i % rank * small + i / rank] = bgv_secret[i];
  write_key_switch(writer, switch_back_shape(parameters), components, small_secret,
                   std::exp2(parameters.small_log2_sigma));
}

SwitchBack::SwitchBack(files::Reader& reader, const Chain& chain) {
  const KeySwitchShape shape = switch_back_shape(chain.parameters());
  const KeySwitchRows seeded(reader, shape);
  const size_t small = shape.to.degree;
  std::vector<uint32_t> words(2 * small);
  ntt_.emplace(chain[0], small);
  rows_ = Buffer<uint64_t>(shape.rows() * 2 * small);
  for (size_t index = 0; index < shape.rows(); ++index) {
    uint64_t* row = &rows_[index * 2 * small];
    seeded.load(index, words.data());
    std::ranges::transform(words, row,
                           [&](uint32_t word) { return chain[0].from_signed(static_cast<int32_t>(word)); });
    ntt_->forward(row);
    ntt_->forward(row + small);
  }
}

std::array<Lwe, 2> SwitchBack::switch_masks(const Chain& chain, std::span<const uint32_t> masks) const {
  const Modulus modulus = chain[0];
  const Gadget gadget = chain.parameters().small_gadget;
  const size_t small = chain.parameters().small_dimension;
  const size_t rank = masks.size() / small;
  std::vector<Wide> sums(2 * small);
  std::vector<double> rests(small);
  std::vector<uint64_t> digits(small);
  const uint64_t* key = rows_.data();
  for (size_t j = 0; j < rank; ++j) {
    for (size_t i = 0; i < small; ++i) rests[i] = to_real(coefficient_before(masks, i * rank, j));
    for (unsigned level = 0; level < gadget.levels; ++level) {
      for (size_t i = 0; i < small; ++i) {
        const double scaled = rests[i] * gadget.base;
        rests[i] = centred(scaled);
        digits[i] = modulus.from_signed(static_cast<int64_t>(scaled - rests[i]));
      }
      ntt_->forward(digits.data());
      for (size_t i = 0; i < 2 * small; ++i) sums[i] += Wide{digits[i & (small - 1)]} * *key++;
    }
  }
  std::array<Lwe, 2> parts;
  for (size_t k = 0; k < 2; ++k) {
    for (size_t i = 0; i < small; ++i) digits[i] = modulus.reduce_wide(sums[k * small + i]);
    ntt_->inverse(digits.data());
    for (const uint64_t residue : digits) parts[k].push_back(static_cast<uint32_t>(modulus.centre(residue)));
  }
  return parts;
}

std::vector<Lwe> SwitchBack::apply(const RnsRing& ring, const Ciphertext& x, unsigned count) const {
  const Parameters& parameters = ring.parameters();
  if (x.noise / parameters.prime > kMaxResidue * static_cast<double>(ring[0].value())) {
    throw std::logic_error("laurent: too much noise is left for the last prime");
  }
  if (x.parts.empty()) return {};
  const std::vector<uint32_t> bodies = to_torus(ring, x.parts[0][0]);
  const auto [mask, body] = switch_masks(ring, to_torus(ring, x.parts[1][0]));
  const size_t small = parameters.small_dimension;
  std::vector<Lwe> results(count, Lwe(small + 1));
  for (size_t i = 0; i < count; ++i) {
    const size_t at = i * small / count;
    for (size_t j = 0; j < small; ++j) results[i][j] = coefficient_before(mask, at, j);
    results[i][small] = body[at] + bodies[i * parameters.degree / count];
  }
  return results;
}

}  // namespace lutra::runtime::laurent
