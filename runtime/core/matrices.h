#pragma once

#include <functional>
#include <span>

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/core/glwe.h"
#include "runtime/kernels/kernels.h"

/// Evaluation keys: lists of gadget matrices, whose rows are seeded GLWE ciphertexts.
namespace lutra::runtime {

/// The shape of a GGSW ciphertext. The body may take a coarser gadget than the masks.
constexpr Shape ggsw_shape(Ring ring, Gadget masks, Gadget body, unsigned step_bits = 1) {
  return {ring.degree, ring.polynomials(), ring.polynomials(), masks, body, step_bits};
}

/// The shape of a key that is applied to the masks alone.
constexpr Shape mask_shape(Ring ring, Gadget gadget) {
  return {ring.degree, ring.rank, ring.polynomials(), gadget, gadget};
}

/// Fills a zeroed polynomial with the integers, modulo 2^64, that `input` of matrix number `matrix` is to be
/// multiplied by. An unrolled shape counts three matrices for each. Called from several threads.
using Multiplier = std::function<void(size_t matrix, unsigned input, std::span<uint64_t> polynomial)>;

/// Encrypts and writes `count` matrices: a fresh seed, the bytes kept of each word, and the rows' bodies.
void write_matrices(files::Writer& writer, const GlweKey& key, double sigma, const Shape& shape, size_t count,
                    const Multiplier& multiplier);

/// The key of a blind rotation: GGSW encryptions of `bits`, which are 0 or 1, or of their patterns in pairs.
/// A shape that takes three a step needs a block-binary key.
void write_rotation_key(files::Writer& writer, const GlweKey& key, double sigma, const Shape& shape,
                        std::span<const int8_t> bits);

/// What write_matrices wrote, still seeded. It points into the reader's file.
class SeededRows {
 public:
  SeededRows(files::Reader& reader, Ring ring, size_t count);

  /// Unseeds one row into a GLWE ciphertext.
  void load(size_t row, double* ciphertext) const;

 private:
  Ring ring_;
  Seed seed_{};
  size_t word_bytes_;
  files::Region bodies_;
};

/// Matrices in the kernels' form.
class Matrices {
 public:
  Matrices() = default;

  /// Transforms what write_matrices wrote, on all cores. The caller has checked `shape` and `count`.
  Matrices(files::Reader& reader, const Shape& shape, size_t count);

  const Shape& shape() const { return shape_; }
  size_t size() const { return words_.size() / shape_.words(); }
  const double* operator[](size_t index) const { return words_.data() + index * shape_.words(); }

 private:
  Shape shape_;
  Buffer<double> words_;
};

/// Transforms a GLWE ciphertext into one row of a matrix. `spectrum` is scratch for one polynomial.
void set_row(const Shape& shape, unsigned row, const double* ciphertext, double* spectrum, double* matrix);

}  // namespace lutra::runtime
