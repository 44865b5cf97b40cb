#include "runtime/amortized/batch_rotation.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"

namespace lutra::runtime::amortized {
namespace {

size_t gap_selectors(const SparseShape& sparse) { return size_t{sparse.weight + 1} * sparse.gap_bits; }

size_t power_keys(const BatchParameters& parameters) {
  return parameters.sparse.kind == KeyKind::General ? parameters.output.degree : 1;
}

/// Modulo 2^32. An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
uint32_t inverse_of_odd(uint32_t odd) {
  uint32_t inverse = odd;
  for (int step = 0; step < 4; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

Guarded<uint64_t> negated(const GlweKey& key) {
  Guarded<uint64_t> words(key.coefficients().size());
  std::ranges::transform(key.coefficients(), words.begin(), std::negate<int64_t>());
  return words;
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
  const double sigma = std::exp2(output.log2_sigma);

  Guarded<int8_t> bits(gap_selectors(sparse));
  for (size_t i = 0; i < bits.size(); ++i) {
    bits[i] = static_cast<int8_t>(sparse_key.gaps()[i / sparse.gap_bits] >> i % sparse.gap_bits & 1);
  }
  write_rotation_key(writer, output_key, sigma, output.selector_shape(), bits);

  if (sparse.kind == KeyKind::Ternary) {
    Guarded<int8_t> signs(sparse.weight);
    std::ranges::transform(sparse_key.values(), signs.begin(), [](int8_t value) { return value < 0; });
    write_rotation_key(writer, output_key, sigma, output.selector_shape(), signs);
  } else if (sparse.kind == KeyKind::General) {
    write_monomials(writer, output, output_key, sparse_key.values());
  }

  const Guarded<uint64_t> minus_key = negated(output_key);
  write_matrices(writer, output_key, sigma, mask_shape(output.ring(), output.automorphism),
                 power_keys(parameters), [&](size_t matrix, unsigned, std::span<uint64_t> out) {
                   substitute(output.degree, 2 * (output.degree - matrix) - 1, minus_key.data(), out.data());
                 });
}

BatchRotation::BatchRotation(files::Reader& reader, const BatchParameters& parameters)
    : sparse_(parameters.sparse),
      ring_(parameters.output.ring()),
      gaps_(reader, parameters.output.selector_shape(), gap_selectors(sparse_)),
      values_(sparse_.kind == KeyKind::Binary
                  ? Matrices()
                  : Matrices(reader, parameters.output.selector_shape(), sparse_.weight)),
      powers_(reader, mask_shape(ring_, parameters.output.automorphism), power_keys(parameters)) {}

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
    automorphism(2 * ring_.degree - 1, accumulator, scratch);
    kernels().add_rotated(ring_.degree, 2, nullptr, 1, scratch, turns.body[i], accumulator);
  });
  for (size_t step = 0; step < sparse_.weight; ++step) {
    multiply_by_gap(step, accumulators);
    for_each_accumulator([&](size_t i, double* accumulator, double* scratch) {
      turn_by_value(step, turns.mask[i], accumulator, scratch);
    });
  }
  multiply_by_gap(sparse_.weight, accumulators);
}

void BatchRotation::multiply_by_gap(size_t gap, double* accumulators) const {
  for (unsigned bit = 0; bit < sparse_.gap_bits; ++bit) {
    shift_if(gaps_[gap * sparse_.gap_bits + bit], size_t{1} << bit, accumulators);
  }
}

// The accumulators that are `shift` apart form a chain, which is updated in place from its top down. Chains
// are cut into strands for the cores, and what enters each strand from below is set aside first.
void BatchRotation::shift_if(const double* selector, size_t shift, double* accumulators) const {
  const size_t words = ring_.words();
  const size_t count = sparse_.degree;
  const size_t wanted = std::bit_ceil(size_t{4} * tbb::this_task_arena::max_concurrency());
  const size_t strands = std::clamp(wanted, shift, count);
  const size_t length = count / strands;
  const auto bottom_of = [&](size_t strand) { return strand / shift * shift * length + strand % shift; };

  thread_local Scratch<double> entering_memory;
  double* entering = entering_memory.get(strands * words);
  parallel_ranges(strands, [&](size_t first, size_t last) {
    for (size_t strand = first; strand < last; ++strand) {
      const double* below = accumulators + (bottom_of(strand) + count - shift) % count * words;
      if (strand < shift) {
        automorphism(2 * ring_.degree - 1, below, entering + strand * words);
      } else {
        std::copy_n(below, words, entering + strand * words);
      }
    }
  });
  parallel_ranges(strands, [&](size_t first, size_t last) {
    thread_local Scratch<double> memory;
    double* difference = memory.get(words);
    for (size_t strand = first; strand < last; ++strand) {
      for (size_t link = length; link-- > 0;) {
        double* accumulator = accumulators + (bottom_of(strand) + link * shift) * words;
        const double* below = link > 0 ? accumulator - shift * words : entering + strand * words;
        kernels().add_rotated(ring_.degree, 2, below, -1, accumulator, 0, difference);
        kernels().product_add(gaps_.shape(), selector, difference, 0, 1, accumulator);
      }
    }
  });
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
      automorphism(inverse_of_odd(turn) % circle, accumulator, scratch);
      std::fill_n(second, ring_.words(), 0.0);
      kernels().product_add(values_.shape(), values_[value], scratch, 0, 1, second);
      automorphism(turn, second, accumulator);
      break;
  }
}

void BatchRotation::automorphism(uint32_t power, const double* in, double* out) const {
  thread_local Scratch<double> memory;
  double* mask = memory.get(ring_.degree);
  substitute(ring_.degree, power, in, mask);
  std::fill_n(out, ring_.degree, 0.0);
  substitute(ring_.degree, power, in + ring_.degree, out + ring_.degree);
  kernels().product_add(powers_.shape(), powers_[ring_.degree - 1 - power / 2], mask, 0, 1, out);
}

}  // namespace lutra::runtime::amortized
