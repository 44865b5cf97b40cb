#pragma once

#include <span>

#include "files/reader.h"
#include "files/writer.h"
#include "runtime/core/gadget.h"
#include "runtime/core/random.h"

/// Key switches of LWE ciphertexts, which are masks and then a body. They take doubles and give 32-bit words.
namespace lutra::runtime {

/// With `to.degree` 1 the key switch is the textbook one. A degree d treats the output key as `to.rank`
/// polynomials (module LWE), so that one row serves d inputs and the key is d times smaller.
struct KeySwitchShape {
  size_t from = 0;  ///< The input's dimension, a multiple of `to.degree`.
  Ring to;
  Gadget gadget;

  constexpr size_t rows() const { return from / to.degree * gadget.levels; }
};

/// Writes a fresh seed and the rows' bodies, for either class below.
void write_key_switch(files::Writer& writer, const KeySwitchShape& shape, std::span<const int8_t> from,
                      std::span<const int8_t> to, double sigma);

/// What write_key_switch wrote, still seeded.
class KeySwitchRows {
 public:
  KeySwitchRows(files::Reader& reader, const KeySwitchShape& shape);

  /// Unseeds one row: the masks, then the body.
  void load(size_t row, uint32_t* ciphertext) const;

 private:
  Ring ring_;
  Seed seed_{};
  std::vector<uint32_t> bodies_;
};

/// For a shape of degree 1. It is exact, and its time goes on reading the key.
class KeySwitch {
 public:
  KeySwitch() = default;

  /// The caller has checked `shape`.
  KeySwitch(files::Reader& reader, const KeySwitchShape& shape);

  /// Switches `batch` ciphertexts that lie one after another, in one pass over the key.
  void apply(const double* in, uint32_t* out, size_t batch) const;

 private:
  KeySwitchShape shape_;
  size_t width_ = 0;
  Buffer<uint32_t> rows_;
};

/// For a shape of degree 32 or 64. It works on spectra in floats, which adds a variance of about 2^-24: tens
/// of times quicker than KeySwitch, but only for a result that may be noisier than that.
class ModuleKeySwitch {
 public:
  ModuleKeySwitch() = default;

  /// The caller has checked `shape`.
  ModuleKeySwitch(files::Reader& reader, const KeySwitchShape& shape);

  /// As KeySwitch::apply.
  void apply(const double* in, uint32_t* out, size_t batch) const;

 private:
  void transform_row(const uint32_t* ciphertext, size_t row);
  void transform_digits(const double* in, size_t member, size_t batch, float* spectra) const;
  void extract_sum(const float* sums, size_t member, size_t batch, uint32_t* out) const;

  KeySwitchShape shape_;
  size_t count_ = 0;     ///< The rows, padded.
  size_t width_ = 0;     ///< The real and imaginary parts of one point of a row, padded.
  Buffer<float> roots_;  ///< [point][real, imaginary][j]: the j-th power of the point's root, conjugated.
  Buffer<float> rows_;   ///< [point][row][polynomial][real, imaginary]
};

}  // namespace lutra::runtime
