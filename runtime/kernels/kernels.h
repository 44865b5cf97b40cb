#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/core/gadget.h"

/// The inner loops, compiled once for each SIMD target. A polynomial is `degree` doubles, which for a
/// ciphertext are taken modulo 1 and need not be reduced. Every pointer is aligned to 64 bytes.
/// Spectra and matrices are in an order private to the target, and must never be stored.
namespace lutra::runtime {

inline constexpr unsigned kMinDegree = 512;
inline constexpr unsigned kMaxDegree = 16384;

/// The shape of a gadget product: each input polynomial is split into digits, and each digit multiplies one
/// row of a matrix. A GGSW ciphertext, an automorphism key and a GLWE key switch are all such matrices.
struct Shape {
  unsigned degree = 0;
  unsigned inputs = 0;
  unsigned outputs = 0;
  Gadget gadget;  ///< For every input but the last.
  Gadget last;
  /// For blind rotation by two key bits a step: three matrices in one, for the bits 10, 01 and 11.
  bool paired = false;

  constexpr Gadget gadget_of(unsigned input) const { return input + 1 == inputs ? last : gadget; }
  constexpr unsigned row_of(unsigned input, unsigned level) const { return input * gadget.levels + level; }
  constexpr unsigned digits() const { return row_of(inputs - 1, last.levels); }
  constexpr unsigned rows() const { return (paired ? 3 : 1) * digits(); }
  constexpr size_t words() const { return size_t{rows()} * outputs * degree; }
};

/// A batch of blind rotations that share one pass over a key. Each accumulator is multiplied by X to the
/// power of the sum of its turns at the key's set bits.
struct Rotation {
  Shape shape;
  const double* key = nullptr;  ///< One matrix for each bit or pair of bits.
  unsigned bits = 0;
  const uint32_t* turns = nullptr;  ///< [batch][bits], below 2N; multiples of 4 if the shape is paired.
  double* accumulators = nullptr;   ///< [batch][outputs][degree]
  unsigned batch = 1;

  constexpr unsigned steps() const { return shape.paired ? bits / 2 : bits; }
};

/// out[b] += sum over r of factors[b][r] * rows[r], modulo 2^32: the heart of a key switch.
struct RowSum {
  static constexpr size_t kWidthUnit = 32;

  const uint32_t* rows = nullptr;  ///< [count][width]
  size_t count = 0;
  size_t width = 0;                  ///< A multiple of kWidthUnit.
  const int32_t* factors = nullptr;  ///< [batch][count]
  uint32_t* out = nullptr;           ///< [batch][width]
  size_t batch = 1;
};

struct Kernels {
  const char* name;
  unsigned lanes;

  void (*forward)(unsigned degree, const double* polynomial, double* spectrum);

  /// Gives degree / 2 times the polynomial, unreduced, and destroys the spectrum.
  void (*inverse)(unsigned degree, double* spectrum, double* polynomial);

  /// sum += left * right, on spectra.
  void (*multiply_add)(unsigned degree, const double* left, const double* right, double* sum);

  /// out = base + scale * X^turn * in, for `count` polynomials in a row. A null `base` is zero; `out` may be
  /// `base`, and may be `in` if `turn` is 0.
  void (*add_rotated)(unsigned degree, unsigned count, const double* base, double scale, const double* in,
                      unsigned turn, double* out);

  /// Sets one entry of a matrix to `scale` * `spectrum`. Matrices hold 2 / degree times the true spectrum.
  /// Matrices that lie one after another, and have the same rows, form one with all their outputs.
  void (*set_entry)(const Shape& shape, unsigned row, unsigned output, const double* spectrum, double scale,
                    double* matrix);

  /// out += `sign` * digits(in) * matrix. The inputs before `first_input` count as zero. `out` may be `in`.
  void (*product_add)(const Shape& shape, const double* matrix, const double* in, unsigned first_input,
                      double sign, double* out);

  /// The same product left as unreduced spectra, at the scale of a matrix entry.
  void (*product_spectra)(const Shape& shape, const double* matrix, const double* in, double* spectra);

  void (*blind_rotate)(const Rotation& rotation);

  /// One of the two independent halves of one step of a lone rotation, into `outputs` * degree / 2 doubles.
  void (*rotate_half)(const Rotation& rotation, unsigned step, unsigned half, double* out);

  /// Ends a step whose halves have been computed.
  void (*join_halves)(const Rotation& rotation, const double* first, const double* second);

  void (*sum_rows)(const RowSum& sum);
};

/// The targets that this processor can run, the best first.
std::span<const Kernels> supported_kernels();

/// The best target, or the one that the environment variable LUTRA_SIMD names. It never changes in a process.
const Kernels& kernels();

}  // namespace lutra::runtime
