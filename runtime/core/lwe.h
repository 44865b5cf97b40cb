#pragma once

#include <span>

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/core/gadget.h"
#include "runtime/core/random.h"

/// LWE ciphertexts, masks and then body, on their way into a blind rotation.
namespace lutra::runtime {

/// The sizes of a key switch. With `to.degree` 1 it is the textbook one. A larger degree d treats the output
/// key as `to.rank` polynomials (module LWE), so that one row serves d inputs and the key is d times smaller.
struct KeySwitchShape {
  size_t from = 0;  ///< The input's dimension, a multiple of `to.degree`.
  Ring to;
  Gadget gadget;

  constexpr size_t rows() const { return from / to.degree * gadget.levels; }
};

/// Switches LWE ciphertexts to another key, in 32-bit words.
class KeySwitch {
 public:
  /// Writes a fresh seed and the rows' bodies.
  static void write(files::Writer& writer, const KeySwitchShape& shape, std::span<const int8_t> from,
                    std::span<const int8_t> to, double sigma);

  KeySwitch() = default;

  /// The caller has checked `shape`.
  KeySwitch(files::Reader& reader, const KeySwitchShape& shape);

  const KeySwitchShape& shape() const { return shape_; }

  /// Switches `batch` ciphertexts that lie one after another, in one pass over the key.
  void apply(const double* in, uint32_t* out, size_t batch) const;

  /// One row of the key: the masks, then the body.
  std::span<const uint32_t> row(size_t index) const { return {&rows_[index * width()], shape_.to.words()}; }

 private:
  size_t width() const;

  KeySwitchShape shape_;
  Buffer<uint32_t> rows_;
};

/// Rounds a ciphertext under a binary key to multiples of `stride` modulo 2 `degree`, and returns the body.
/// Half of the masks' rounding errors go into the body, which halves the variance that this adds. The body is
/// rounded down, so that a phase in [0, 1/2) gives turns in [0, degree).
uint32_t switch_modulus(std::span<const uint32_t> ciphertext, unsigned degree, unsigned stride,
                        uint32_t* turns);

}  // namespace lutra::runtime
