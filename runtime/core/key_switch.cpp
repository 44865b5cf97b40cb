#include "runtime/core/key_switch.h"

#include <algorithm>
#include <numbers>

#include "runtime/core/parallel.h"
#include "runtime/core/scratch.h"
#include "runtime/core/torus.h"
#include "runtime/kernels/kernels.h"

namespace lutra::runtime {
namespace {

size_t whole_row_units(size_t size) { return (size + kRowUnit - 1) / kRowUnit * kRowUnit; }

/// Balanced digits; ties go to even, so their mean is zero.
template <class T>
void write_digits(double value, Gadget gadget, T* digits) {
  double above = nearest_small(value);
  for (unsigned level = 0; level < gadget.levels; ++level) {
    value *= gadget.base;
    const double rounded = nearest_small(value);
    digits[level] = static_cast<T>(static_cast<int32_t>(rounded - above * gadget.base));
    above = rounded;
  }
}

/// One coefficient of the sum of mask times key.
uint32_t product_at(Ring ring, const uint32_t* masks, const int8_t* key, size_t coefficient) {
  uint32_t sum = 0;
  for (size_t at = 0; at < ring.dimension(); at += ring.degree) {
    for (size_t j = 0; j <= coefficient; ++j) sum += masks[at + coefficient - j] * key[at + j];
    for (size_t j = coefficient + 1; j < ring.degree; ++j)
      sum -= masks[at + ring.degree + coefficient - j] * key[at + j];
  }
  return sum;
}

}  // namespace

void write_key_switch(files::Writer& writer, const KeySwitchShape& shape, std::span<const int8_t> from,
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
      const int8_t* message = &from[row / shape.gadget.levels * degree];
      for (size_t i = 0; i < degree; ++i) {
        bodies[row * degree + i] = narrow<uint32_t>(message[i] * weight + sampler.noise(sigma)) +
                                   product_at(shape.to, masks.data(), to.data(), i);
      }
    }
  });
  writer.write_span(seed);
  writer.write_span(bodies);
}

KeySwitchRows::KeySwitchRows(files::Reader& reader, const KeySwitchShape& shape) : ring_(shape.to) {
  reader.read_span(seed_);
  bodies_ = reader.read_vector<uint32_t>(shape.rows() * ring_.degree);
}

void KeySwitchRows::load(size_t row, uint32_t* ciphertext) const {
  expand_seed(seed_, row, std::as_writable_bytes(std::span(ciphertext, ring_.dimension())));
  std::copy_n(&bodies_[row * ring_.degree], ring_.degree, ciphertext + ring_.dimension());
}

KeySwitch::KeySwitch(files::Reader& reader, const KeySwitchShape& shape)
    : shape_(shape), width_(whole_row_units(shape.to.words())) {
  const KeySwitchRows seeded(reader, shape);
  rows_ = Buffer<uint32_t>(shape.rows() * width_);
  parallel_ranges(shape.rows(), [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      std::fill_n(&rows_[row * width_], width_, 0);
      seeded.load(row, &rows_[row * width_]);
    }
  });
}

void KeySwitch::apply(const double* in, uint32_t* out, size_t batch) const {
  thread_local Scratch<uint32_t> scratch;
  uint32_t* sums = scratch.get(batch * (width_ + shape_.rows()));
  uint32_t* digits = sums + batch * width_;
  std::fill(sums, digits, 0);
  for (size_t member = 0; member < batch; ++member, in += shape_.from + 1) {
    for (size_t j = 0; j < shape_.from; ++j) {
      write_digits(-in[j], shape_.gadget, digits + member * shape_.rows() + j * shape_.gadget.levels);
    }
    sums[member * width_ + shape_.to.dimension()] = to_word<uint32_t>(in[shape_.from]);
  }
  kernels().sum_word_rows({rows_.data(), shape_.rows(), width_, digits, sums, batch});
  for (size_t member = 0; member < batch; ++member) {
    std::copy_n(sums + member * width_, shape_.to.words(), out + member * shape_.to.words());
  }
}

// Input j of each group of d meets its key bit in coefficient j of the group's rows. So the group's digits
// make the polynomial D(1/Y), whose product with the row is wanted in its constant coefficient. A polynomial
// modulo Y^d + 1 is held as its values at d/2 roots, and at this size every transform is a plain sum of rows.
ModuleKeySwitch::ModuleKeySwitch(files::Reader& reader, const KeySwitchShape& shape)
    : shape_(shape),
      count_(whole_row_units(shape.rows())),
      width_(whole_row_units(2 * size_t{shape.to.polynomials()})) {
  const KeySwitchRows seeded(reader, shape);
  const size_t degree = shape.to.degree;
  roots_ = Buffer<float>(degree * degree);
  for (size_t point = 0; point < degree / 2; ++point) {
    for (size_t j = 0; j < degree; ++j) {
      const double angle =
          std::numbers::pi * static_cast<double>((2 * point + 1) * j) / static_cast<double>(degree);
      roots_[2 * point * degree + j] = static_cast<float>(std::cos(angle));
      roots_[(2 * point + 1) * degree + j] = static_cast<float>(-std::sin(angle));
    }
  }
  rows_ = Buffer<float>(degree / 2 * count_ * width_);
  std::ranges::fill(rows_, 0.0F);
  parallel_ranges(shape.rows(), [&](size_t first, size_t last) {
    std::vector<uint32_t> ciphertext(shape.to.words());
    for (size_t row = first; row < last; ++row) {
      seeded.load(row, ciphertext.data());
      transform_row(ciphertext.data(), row);
    }
  });
}

void ModuleKeySwitch::transform_row(const uint32_t* ciphertext, size_t row) {
  const size_t degree = shape_.to.degree;
  for (size_t polynomial = 0; polynomial < shape_.to.polynomials(); ++polynomial, ciphertext += degree) {
    for (size_t point = 0; point < degree / 2; ++point) {
      double real = 0;
      double imaginary = 0;
      for (size_t j = 0; j < degree; ++j) {
        real += to_real(ciphertext[j]) * roots_[2 * point * degree + j];
        imaginary -= to_real(ciphertext[j]) * roots_[(2 * point + 1) * degree + j];
      }
      float* to = &rows_[(point * count_ + row) * width_ + 2 * polynomial];
      to[0] = static_cast<float>(real * 2 / static_cast<double>(degree));
      to[1] = static_cast<float>(imaginary * 2 / static_cast<double>(degree));
    }
  }
}

/// `spectra` is [point][member][real, imaginary][row].
void ModuleKeySwitch::transform_digits(const double* in, size_t member, size_t batch, float* spectra) const {
  thread_local Scratch<float> scratch;
  const size_t degree = shape_.to.degree;
  float* digits = scratch.get(2 * degree * count_);  // [j][row], and then their transform
  float* values = digits + degree * count_;
  std::fill_n(digits, 2 * degree * count_, 0.0F);
  for (size_t j = 0; j < degree; ++j) {
    for (size_t group = 0; group < shape_.from / degree; ++group) {
      write_digits(-in[group * degree + j], shape_.gadget,
                   digits + j * count_ + group * shape_.gadget.levels);
    }
  }
  kernels().sum_float_rows({digits, degree, count_, roots_.data(), values, degree});
  for (size_t point = 0; point < degree / 2; ++point) {
    std::copy_n(values + 2 * point * count_, 2 * count_, spectra + 2 * (point * batch + member) * count_);
  }
}

/// `sums` is [point][member][real, imaginary part of the digits][width]. Mask j of the result is the constant
/// coefficient of Y^j times the summed polynomial.
void ModuleKeySwitch::extract_sum(const float* sums, size_t member, size_t batch, uint32_t* out) const {
  thread_local Scratch<float> scratch;
  const size_t degree = shape_.to.degree;
  const size_t polynomials = shape_.to.polynomials();
  float* coefficients = scratch.get(2 * polynomials * degree);
  float* values = coefficients + polynomials * degree;
  for (size_t point = 0; point < degree / 2; ++point) {
    const float* by_real = sums + 2 * (point * batch + member) * width_;
    const float* by_imaginary = by_real + width_;
    for (size_t i = 0; i < polynomials; ++i) {
      values[i * degree + 2 * point] = by_real[2 * i] - by_imaginary[2 * i + 1];
      values[i * degree + 2 * point + 1] = by_real[2 * i + 1] + by_imaginary[2 * i];
    }
  }
  std::fill(coefficients, values, 0.0F);
  kernels().sum_float_rows({roots_.data(), degree, degree, values, coefficients, polynomials});
  std::transform(coefficients, coefficients + shape_.to.dimension() + 1, out, to_word<uint32_t>);
}

void ModuleKeySwitch::apply(const double* in, uint32_t* out, size_t batch) const {
  thread_local Scratch<float> scratch;
  const size_t parts = shape_.to.degree * batch;
  float* spectra = scratch.get(parts * (count_ + width_));
  float* sums = spectra + parts * count_;
  for (size_t member = 0; member < batch; ++member) {
    transform_digits(in + member * (shape_.from + 1), member, batch, spectra);
  }
  std::fill_n(sums, parts * width_, 0.0F);
  for (size_t point = 0; point < shape_.to.degree / 2; ++point) {
    kernels().sum_float_rows({&rows_[point * count_ * width_], count_, width_,
                              spectra + 2 * point * batch * count_, sums + 2 * point * batch * width_,
                              2 * batch});
  }
  const size_t dimension = shape_.to.dimension();
  for (size_t member = 0; member < batch; ++member, in += shape_.from + 1, out += dimension + 1) {
    extract_sum(sums, member, batch, out);
    out[dimension] += to_word<uint32_t>(in[shape_.from]);
  }
}

}  // namespace lutra::runtime
