#include "runtime/amortized/packing.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/core/parallel.h"

namespace lutra::runtime::amortized {
namespace {

/// key(X^r) in a ring r times as large. A sample under it is r independent samples under the key itself.
GlweKey spread_key(std::span<const int8_t> key, Ring ring) {
  Guarded<int8_t> coefficients(ring.degree);
  for (size_t i = 0; i < key.size(); ++i) coefficients[i * (ring.degree / key.size())] = key[i];
  return {ring, std::move(coefficients)};
}

/// Undoes an extraction: coefficient 0 of the zeroed `out` gets the phase of `lwe`, under the spread key.
void spread_lwe(std::span<const double> lwe, Ring ring, double* out) {
  const size_t dimension = lwe.size() - 1;
  out[0] = lwe[0];
  for (size_t i = 1; i < dimension; ++i) out[ring.degree - i * (ring.degree / dimension)] = -lwe[i];
  out[ring.degree] = lwe.back();
}

}  // namespace

void Packing::write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                    const SparseKey& sparse_key) {
  const Ring ring = parameters.packing_ring();
  const GlweKey dense = spread_key(output_key.coefficients(), ring);
  Automorphisms::write(writer, dense, std::exp2(parameters.output.log2_sigma),
                       parameters.output.automorphism);
  write_matrices(writer, spread_key(sparse_key.coefficients(), ring), std::exp2(parameters.sparse.log2_sigma),
                 mask_shape(ring, parameters.reduction), 1, [&](size_t, unsigned, std::span<uint64_t> out) {
                   std::ranges::transform(dense.coefficients(), out.begin(), std::negate<int64_t>());
                 });
}

Packing::Packing(files::Reader& reader, const BatchParameters& parameters)
    : parameters_(parameters),
      ring_(parameters.packing_ring()),
      automorphisms_(reader, ring_, parameters.output.automorphism),
      reduction_(reader, mask_shape(ring_, parameters.reduction), 1) {}

PackedTurns Packing::apply(std::span<const double> lwes) const {
  if (lwes.size() > parameters_.sparse.degree * parameters_.output.lwe_words()) {
    throw std::invalid_argument("more messages than a batch holds");
  }
  return to_turns(reduce_weight(pack(lwes).data()).data());
}

// Chen, Dai, Kim and Song's tree. A stage's automorphism fixes the places of one half's messages and negates
// those of the other's, so (even + odd) / 2 + image((even - odd) / 2) keeps both and cancels what lay under
// them. Halving first keeps the noise from doubling. The result is the buffer's first ciphertext.
Buffer<double> Packing::pack(std::span<const double> lwes) const {
  const size_t batch = parameters_.sparse.degree;
  const size_t lwe_words = parameters_.output.lwe_words();
  const size_t words = ring_.words();
  Buffer<double> tree(batch * words);
  parallel_ranges(batch, [&](size_t first, size_t last) {
    std::fill(&tree[first * words], tree.data() + last * words, 0.0);
    for (size_t i = first; i < std::min(last, lwes.size() / lwe_words); ++i) {
      spread_lwe(lwes.subspan(i * lwe_words, lwe_words), ring_, &tree[i * words]);
    }
  });
  for (unsigned stage = 1; batch >> stage > 0; ++stage) {
    const size_t pairs = batch >> stage;
    const unsigned turn = ring_.degree >> stage;
    parallel_ranges(pairs, [&](size_t first, size_t last) {
      Buffer<double> difference(words);
      for (size_t i = first; i < last; ++i) {
        double* even = &tree[i * words];
        const double* odd = &tree[(i + pairs) * words];
        kernels().add_rotated(ring_.degree, 2, nullptr, 0.5, even, 0, even);
        kernels().add_rotated(ring_.degree, 2, even, -0.5, odd, turn, difference.data());
        kernels().add_rotated(ring_.degree, 2, even, 0.5, odd, turn, even);
        automorphisms_.add_image(stage, difference.data(), even);
      }
    });
  }
  return tree;
}

Buffer<double> Packing::reduce_weight(const double* packed) const {
  Buffer<double> reduced(ring_.words());
  std::fill_n(reduced.data(), ring_.degree, 0.0);
  std::copy_n(packed + ring_.degree, ring_.degree, &reduced[ring_.degree]);
  kernels().product_add(reduction_.shape(), reduction_[0], packed, 0, 1, reduced.data());
  return reduced;
}

// Under a spread key, every r-th coefficient of the mask and of the body is a ciphertext of the small ring.
PackedTurns Packing::to_turns(const double* reduced) const {
  const uint32_t steps = 2 * parameters_.output.degree;
  const bool odd = parameters_.sparse.kind == KeyKind::General;
  const auto wrap = [&](double turns) { return static_cast<uint32_t>(std::llrint(turns)) % steps; };
  PackedTurns turns;
  for (size_t at = 0; at < ring_.degree; at += ring_.degree / parameters_.sparse.degree) {
    const double mask = reduced[at] * steps;
    turns.mask.push_back(wrap(odd ? 2 * std::floor(mask / 2) + 1 : mask));
    turns.body.push_back(wrap(std::floor(reduced[ring_.degree + at] * steps)));
  }
  return turns;
}

}  // namespace lutra::runtime::amortized
