#include "runtime/core/lwe.h"

#include <algorithm>
#include <bit>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"
#include "runtime/kernels/kernels.h"

namespace lutra::runtime {
namespace {

/// Calls `use(j, word)` with the LWE mask of one coefficient of a module ciphertext.
template <class Use>
void for_each_mask(Ring ring, const uint32_t* ciphertext, size_t coefficient, const Use& use) {
  for (size_t at = 0; at < ring.dimension(); at += ring.degree) {
    const uint32_t* mask = ciphertext + at + coefficient;
    for (size_t j = 0; j <= coefficient; ++j) use(at + j, *(mask - j));
    for (size_t j = coefficient + 1; j < ring.degree; ++j) use(at + j, -mask[ring.degree - j]);
  }
}

/// Balanced digits; ties go to even, so their mean is zero.
void write_digits(double value, Gadget gadget, int32_t* digits) {
  constexpr double kShift = 0x1.8p52;  // adding it rounds to an integer
  double rest = value - (value + kShift - kShift);
  for (unsigned level = 0; level < gadget.levels; ++level) {
    rest *= gadget.base;
    const double digit = rest + kShift - kShift;
    digits[level] = static_cast<int32_t>(digit);
    rest -= digit;
  }
}

}  // namespace

void KeySwitch::write(files::Writer& writer, const KeySwitchShape& shape, std::span<const int8_t> from,
                      std::span<const int8_t> to, double sigma) {
  const Seed seed = fresh_seed();
  const size_t degree = shape.to.degree;
  std::vector<uint32_t> bodies(shape.rows() * degree);
  parallel_ranges(shape.rows(), [&](size_t first, size_t last) {
    Sampler sampler;
    std::vector<uint32_t> masks(shape.to.dimension());
    for (size_t row = first; row < last; ++row) {
      expand_seed(seed, row, std::as_writable_bytes(std::span(masks)));
      const uint64_t weight = shape.gadget.weight(row % shape.gadget.levels);
      for (size_t i = 0; i < degree; ++i) {
        auto body =
            narrow<uint32_t>(from[row / shape.gadget.levels * degree + i] * weight + sampler.noise(sigma));
        for_each_mask(shape.to, masks.data(), i, [&](size_t j, uint32_t mask) { body += mask * to[j]; });
        bodies[row * degree + i] = body;
      }
    }
  });
  writer.write_span(seed);
  writer.write_span(bodies);
}

KeySwitch::KeySwitch(files::Reader& reader, const KeySwitchShape& shape) : shape_(shape) {
  Seed seed;
  reader.read_span(seed);
  const auto bodies = reader.read_vector<uint32_t>(shape.rows() * shape.to.degree);
  rows_ = Buffer<uint32_t>(shape.rows() * width());
  parallel_ranges(shape.rows(), [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) {
      const std::span words(&rows_[index * width()], width());
      expand_seed(seed, index, std::as_writable_bytes(words.first(shape.to.dimension())));
      std::copy_n(&bodies[index * shape.to.degree], shape.to.degree, &words[shape.to.dimension()]);
      std::ranges::fill(words.subspan(shape.to.words()), 0);
    }
  });
}

size_t KeySwitch::width() const {
  return (shape_.to.words() + RowSum::kWidthUnit - 1) / RowSum::kWidthUnit * RowSum::kWidthUnit;
}

// Input i meets its key bit in coefficient i mod d of a row. So the inputs of each residue are summed apart,
// and the sums' coefficients of those numbers are extracted and added.
void KeySwitch::apply(const double* in, uint32_t* out, size_t batch) const {
  thread_local Scratch<int32_t> digit_scratch;
  thread_local Scratch<uint32_t> sum_scratch;
  const size_t degree = shape_.to.degree;
  const size_t rows = shape_.rows();
  int32_t* digits = digit_scratch.get(batch * degree * rows);
  uint32_t* sums = sum_scratch.get(batch * degree * width());
  for (size_t member = 0; member < batch; ++member) {
    const double* masks = in + member * (shape_.from + 1);
    for (size_t i = 0; i < degree; ++i) {
      int32_t* to = digits + (member * degree + i) * rows;
      for (size_t j = i; j < shape_.from; j += degree, to += shape_.gadget.levels) {
        write_digits(masks[j], shape_.gadget, to);
      }
    }
  }
  std::fill_n(sums, batch * degree * width(), 0);
  kernels().sum_rows({rows_.data(), rows, width(), digits, sums, batch * degree});

  const size_t dimension = shape_.to.dimension();
  for (size_t member = 0; member < batch; ++member, out += dimension + 1) {
    std::fill_n(out, dimension, 0);
    out[dimension] = to_word<uint32_t>(in[member * (shape_.from + 1) + shape_.from]);
    for (size_t i = 0; i < degree; ++i, sums += width()) {
      for_each_mask(shape_.to, sums, i, [&](size_t j, uint32_t mask) { out[j] -= mask; });
      out[dimension] -= sums[dimension + i];
    }
  }
}

uint32_t switch_modulus(std::span<const uint32_t> ciphertext, unsigned degree, unsigned stride,
                        uint32_t* turns) {
  const unsigned turn_shift = 31 - std::countr_zero(degree);
  const uint32_t step = stride << turn_shift;
  int64_t drift = 0;
  for (const uint32_t mask : ciphertext.first(ciphertext.size() - 1)) {
    const uint32_t rounded = (mask + step / 2) & -step;
    drift += static_cast<int32_t>(rounded - mask);
    *turns++ = rounded >> turn_shift;
  }
  return ((ciphertext.back() + static_cast<uint32_t>(drift / 2)) & -step) >> turn_shift;
}

}  // namespace lutra::runtime
