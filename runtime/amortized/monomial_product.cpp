#include "runtime/amortized/monomial_product.h"

#include <oneapi/tbb/task_arena.h>

#include <bit>
#include <cmath>
#include <vector>

#include "runtime/amortized/filter.h"
#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"

namespace lutra::runtime::amortized {
namespace {

/// How many accumulators share a pass over a digit's selectors.
constexpr size_t kFilterBlock = 8;

/// Added to the distance between spectra, to keep their equal points out of one L1 set.
constexpr size_t kFilterPadding = 40;

}  // namespace

void MonomialProduct::write(files::Writer& writer, const BatchParameters& parameters,
                            const GlweKey& output_key, std::span<const uint32_t> gaps) {
  const SparseShape& sparse = parameters.sparse;
  Guarded<int8_t> bits(gaps.size() * sparse.selectors_per_gap());
  for (size_t gap = 0; gap < gaps.size(); ++gap) {
    for (unsigned index = 0; index < sparse.digits(); ++index) {
      const GapDigit digit = sparse.digit(index);
      for (size_t i = 0; i < digit.selectors(); ++i) {
        bits[gap * sparse.selectors_per_gap() + digit.first_selector + i] =
            static_cast<int8_t>(gaps[gap] / digit.unit % digit.values == digit.values - 1 - i);
      }
    }
  }
  write_rotation_key(writer, output_key, std::exp2(parameters.output.log2_sigma),
                     parameters.output.selector_shape(), bits);
}

MonomialProduct::MonomialProduct(files::Reader& reader, const BatchParameters& parameters)
    : sparse_(parameters.sparse),
      ring_(parameters.output.ring()),
      shape_(parameters.output.selector_shape()) {
  if (sparse_.digit_bits == 1) {
    bits_ = Matrices(reader, shape_, sparse_.gaps() * sparse_.selectors_per_gap());
  } else {
    load_filters(reader);
  }
}

void MonomialProduct::load_filters(files::Reader& reader) {
  const size_t selectors = sparse_.gaps() * sparse_.selectors_per_gap();
  const SeededRows seeded(reader, ring_, selectors * shape_.rows());
  filters_ = Buffer<double>(selectors * shape_.words());
  parallel_ranges(sparse_.gaps() * sparse_.digits(), [&](size_t first, size_t last) {
    Buffer<double> ciphertext(ring_.words());
    Buffer<double> spectrum(ring_.degree);
    for (size_t index = first; index < last; ++index) {
      const GapDigit digit = sparse_.digit(index % sparse_.digits());
      const size_t selector = index / sparse_.digits() * sparse_.selectors_per_gap() + digit.first_selector;
      const size_t rows = digit.values * shape_.rows();
      for (size_t row = 0; row < rows; ++row) {
        seeded.load(selector * shape_.rows() + row, ciphertext.data());
        for (unsigned output = 0; output < 2; ++output) {
          kernels().forward(ring_.degree, &ciphertext[size_t{output} * ring_.degree], spectrum.data());
          filter_kernels().set_entry(ring_.degree, rows, row, output, spectrum.data(),
                                     &filters_[selector * shape_.words()]);
        }
      }
    }
  });
}

// The accumulators that are a digit's unit apart form a chain, which is updated in place. Chains are cut into
// strands for the cores, so what enters each strand from below is set aside first.
void MonomialProduct::apply(size_t gap, const Substitutions& substitutions, double* accumulators) const {
  const size_t words = ring_.words();
  const size_t count = sparse_.degree;
  const size_t wanted =
      std::min(std::bit_ceil(size_t{2} * tbb::this_task_arena::max_concurrency()), count / kFilterBlock);
  for (unsigned index = 0; index < sparse_.digits(); ++index) {
    const GapDigit digit = sparse_.digit(index);
    const size_t strands = std::max(wanted, digit.unit);
    const size_t length = count / strands;
    const size_t before = digit.values - 1;
    const auto bottom_of = [&](size_t strand) {
      return strand / digit.unit * digit.unit * length + strand % digit.unit;
    };
    thread_local Scratch<double> memory;
    double* entering = memory.get(strands * before * words);
    parallel_ranges(strands * before, [&](size_t first, size_t last) {
      for (size_t i = first; i < last; ++i) {
        const size_t from = count + bottom_of(i / before) - (before - i % before) * digit.unit;
        if (from < count) {
          substitutions.reflect(accumulators + from * words, entering + i * words);
        } else {
          std::copy_n(accumulators + (from - count) * words, words, entering + i * words);
        }
      }
    });
    const size_t selector = gap * sparse_.selectors_per_gap() + digit.first_selector;
    parallel_ranges(strands, [&](size_t first, size_t last) {
      for (size_t i = first; i < last; ++i) {
        const Strand strand = {accumulators + bottom_of(i) * words, digit.unit * words, length,
                               entering + i * before * words};
        if (digit.values == 2) {
          shift_by_bit(selector, strand);
        } else {
          shift_by_digit(selector, digit.values, strand);
        }
      }
    });
  }
}

void MonomialProduct::shift_by_bit(size_t selector, const Strand& strand) const {
  thread_local Scratch<double> memory;
  double* difference = memory.get(ring_.words());
  for (size_t link = strand.length; link-- > 0;) {
    double* accumulator = strand.bottom + link * strand.distance;
    const double* below = link > 0 ? accumulator - strand.distance : strand.entering;
    kernels().add_rotated(ring_.degree, 2, below, -1, accumulator, 0, difference);
    kernels().product_add(shape_, bits_[selector], difference, 0, 1, accumulator);
  }
}

// A window of digit spectra moves up the strand a block at a time, ahead of the accumulators that it
// overwrites.
void MonomialProduct::shift_by_digit(size_t first_selector, size_t values, const Strand& strand) const {
  const unsigned degree = ring_.degree;
  const size_t rows = shape_.rows();
  const size_t block = std::min(kFilterBlock, strand.length);
  const size_t gap = degree + kFilterPadding;
  std::vector<double*> window((values - 1 + block) * rows);
  thread_local Scratch<double> memory;
  double* digits = memory.get((rows + 2 * block + window.size()) * gap);
  double* sums = digits + rows * gap;
  for (size_t i = 0; i < window.size(); ++i) window[i] = sums + (2 * block + i) * gap;
  const auto transform = [&](const double* ciphertext, size_t slot) {
    for (unsigned input = 0; input < 2; ++input) {
      const Gadget gadget = shape_.gadget_of(input);
      filter_kernels().decompose(degree, gadget, ciphertext + size_t{input} * degree, digits);
      for (unsigned level = 0; level < gadget.levels; ++level) {
        kernels().forward(degree, digits + size_t{level} * degree,
                          window[slot * rows + shape_.row_of(input, level)]);
      }
    }
  };
  for (size_t slot = 0; slot + 1 < values; ++slot) transform(strand.entering + slot * ring_.words(), slot);
  for (size_t link = 0; link < strand.length; link += block) {
    double* lowest = strand.bottom + link * strand.distance;
    for (size_t i = 0; i < block; ++i) transform(lowest + i * strand.distance, values - 1 + i);
    filter_kernels().apply({degree, values * rows, rows, &filters_[first_selector * shape_.words()],
                            window.data(), block, sums, gap});
    for (size_t i = 0; i < 2 * block; ++i) {
      kernels().inverse(degree, sums + i * gap, lowest + i / 2 * strand.distance + i % 2 * degree);
    }
    std::ranges::rotate(window, window.begin() + static_cast<ptrdiff_t>(block * rows));
  }
}

}  // namespace lutra::runtime::amortized
