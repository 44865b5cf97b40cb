#include "runtime/amortized/batch_rotation.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"

namespace lutra::runtime::amortized {
namespace {

/// Modulo 2^32. An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
uint32_t inverse_of_odd(uint32_t odd) {
  uint32_t inverse = odd;
  for (int step = 0; step < 4; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

void write_monomials(files::Writer& writer, const OutputRing& output, const GlweKey& key,
                     std::span<const int8_t> exponents) {
  const Guarded<uint64_t> minus_key = negated(key);
  const uint64_t one = 1;
  write_matrices(writer, key, std::exp2(output.log2_sigma), output.selector_shape(), exponents.size(),
                 [&](size_t matrix, unsigned input, std::span<uint64_t> out) {
                   auto to = static_cast<uint32_t>(int{exponents[matrix]});
                   for (const uint64_t word : input == 0 ? std::span(minus_key) : std::span(&one, 1)) {
                     out[to % output.degree] = (to & output.degree) != 0 ? -word : word;
                     ++to;
                   }
                 });
}

}  // namespace

void BatchRotation::write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key,
                          const SparseKey& sparse_key) {
  const OutputRing& output = parameters.output;
  const SparseShape& sparse = parameters.sparse;
  Substitutions::write(writer, parameters, output_key);
  MonomialProduct::write(writer, parameters, output_key, sparse_key.gaps());
  if (sparse.kind == KeyKind::Ternary) {
    Guarded<int8_t> signs(sparse.weight);
    std::ranges::transform(sparse_key.values(), signs.begin(), [](int8_t value) { return value < 0; });
    write_rotation_key(writer, output_key, std::exp2(output.log2_sigma), output.selector_shape(), signs);
  } else if (sparse.kind == KeyKind::General) {
    write_monomials(writer, output, output_key, sparse_key.values());
  }
}

BatchRotation::BatchRotation(files::Reader& reader, const BatchParameters& parameters)
    : sparse_(parameters.sparse),
      ring_(parameters.output.ring()),
      substitutions_(reader, parameters),
      gaps_(reader, parameters),
      values_(sparse_.kind == KeyKind::Binary
                  ? Matrices()
                  : Matrices(reader, parameters.output.selector_shape(), sparse_.weight)) {}

// The gaps add up to n, so each accumulator goes round once and ends where it began. Passing the end reflects
// its table along with its exponent, so the table starts reflected.
void BatchRotation::apply(const PackedTurns& turns, double* accumulators) const {
  const auto for_each_accumulator = [&](const auto& update) {
    parallel_ranges(sparse_.degree, [&](size_t first, size_t last) {
      thread_local Scratch<double> memory;
      double* scratch = memory.get(2 * ring_.words());
      for (size_t i = first; i < last; ++i) update(i, accumulators + i * ring_.words(), scratch);
    });
  };
  for_each_accumulator([&](size_t i, double* accumulator, double* scratch) {
    substitutions_.reflect(accumulator, scratch);
    kernels().add_rotated(ring_.degree, 2, nullptr, 1, scratch, turns.body[i], accumulator);
  });
  for (size_t step = 0; step < sparse_.weight; ++step) {
    gaps_.apply(step, substitutions_, accumulators);
    for_each_accumulator([&](size_t i, double* accumulator, double* scratch) {
      turn_by_value(step, turns.mask[i], accumulator, scratch);
    });
  }
  gaps_.apply(sparse_.weight, substitutions_, accumulators);
}

void BatchRotation::turn_by_value(size_t value, uint32_t turn, double* accumulator, double* scratch) const {
  const uint32_t circle = 2 * ring_.degree;
  double* second = scratch + ring_.words();
  switch (sparse_.kind) {
    case KeyKind::Binary:  // Algorithm 2
      std::copy_n(accumulator, ring_.words(), scratch);
      kernels().add_rotated(ring_.degree, 2, nullptr, 1, scratch, turn, accumulator);
      break;
    case KeyKind::Ternary:  // Algorithm 3: a CMux between X^turn and X^-turn times the accumulator
      std::copy_n(accumulator, ring_.words(), scratch);
      kernels().add_rotated(ring_.degree, 2, nullptr, 1, scratch, turn, accumulator);
      kernels().add_rotated(ring_.degree, 2, accumulator, -1, scratch, (circle - turn) % circle, second);
      kernels().product_add(values_.shape(), values_[value], second, 0, -1, accumulator);
      break;
    case KeyKind::General:  // Algorithm 4: between the two automorphisms, X^value stands for X^(turn value)
      substitutions_.apply(inverse_of_odd(turn) % circle, accumulator, scratch);
      std::fill_n(second, ring_.words(), 0.0);
      kernels().product_add(values_.shape(), values_[value], scratch, 0, 1, second);
      substitutions_.apply(turn, second, accumulator);
      break;
  }
}

}  // namespace lutra::runtime::amortized
