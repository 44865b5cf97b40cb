#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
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
  /// The key bits that a step of blind rotation takes. With 2 or 3, three matrices lie in one: for the pairs
  /// 10, 01 and 11, or for each bit of a block in which at most one is set.
  unsigned step_bits = 1;

  constexpr bool is_unrolled() const { return step_bits > 1; }
  constexpr Gadget gadget_of(unsigned input) const { return input + 1 == inputs ? last : gadget; }
  constexpr unsigned row_of(unsigned input, unsigned level) const { return input * gadget.levels + level; }
  constexpr unsigned digits() const { return row_of(inputs - 1, last.levels); }
  constexpr unsigned rows() const { return (is_unrolled() ? 3 : 1) * digits(); }
  constexpr size_t words() const { return size_t{rows()} * outputs * degree; }
};

/// A batch of blind rotations that share one pass over a key. Each accumulator is multiplied by X to the
/// power of the sum of its turns at the key's set bits.
struct Rotation {
  Shape shape;
  const double* key = nullptr;  ///< One matrix for each step.
  unsigned bits = 0;
  const uint32_t* turns = nullptr;  ///< [batch][bits], below 2N; multiples of 4 if the shape is unrolled.
  double* accumulators = nullptr;   ///< [batch][outputs][degree]
  unsigned batch = 1;

  constexpr unsigned steps() const { return bits / shape.step_bits; }
};

/// The steps [first, last) of a rotation.
struct Steps {
  unsigned first = 0;
  unsigned last = 0;
};

/// One core's share of a rotation. The two halves of a spectrum are independent between the first layer of
/// the transform and the last of its inverse, so each core keeps accumulators of its own, computes one half
/// of each step, and swaps it for the other.
struct Half {
  unsigned index = 0;
  double* exchange = nullptr;  ///< Shared by both cores: twice the size of the accumulators.

  /// Called when this half of a step is in `exchange`. Returns true once the other is, or false to stop.
  std::function<bool(unsigned step)> meet;
};

/// The width of a RowSum is a multiple of this.
inline constexpr size_t kRowUnit = 16;

/// out[b] += sum over r of factors[b][r] * rows[r]: the heart of a key switch. Words wrap around.
template <class T>
struct RowSum {
  const T* rows = nullptr;  ///< [count][width]
  size_t count = 0;
  size_t width = 0;
  const T* factors = nullptr;  ///< [batch][count]
  T* out = nullptr;            ///< [batch][width]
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

  /// out = `zero` or X^turn * `one`, as `ggsw` holds 0 or 1. `out` may be either of them.
  void (*cmux)(const Shape& shape, const double* ggsw, const double* zero, const double* one, unsigned turn,
               double* out);

  void (*rotate_steps)(const Rotation& rotation, Steps steps);

  /// Returns the first step that was not done.
  unsigned (*rotate_half)(const Rotation& rotation, Steps steps, const Half& half);

  void (*sum_word_rows)(const RowSum<uint32_t>& sum);
  void (*sum_float_rows)(const RowSum<float>& sum);

  void blind_rotate(const Rotation& rotation) const { rotate_steps(rotation, {0, rotation.steps()}); }
};

/// The targets that this processor can run, the best first.
std::span<const Kernels> supported_kernels();

/// The best target, or the one that the environment variable LUTRA_SIMD names. It never changes in a process.
const Kernels& kernels();

}  // namespace lutra::runtime
