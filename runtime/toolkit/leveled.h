#pragma once

#include <functional>
#include <span>

#include "runtime/core/automorphisms.h"
#include "runtime/core/scheme_switch.h"

/// Leveled evaluation in any ring, after Wang, Ha and others, "Refined TFHE Leveled Homomorphic Evaluation
/// and Its Application". A leaf is a GLWE ciphertext of `Ring::words` doubles.
namespace lutra::runtime::toolkit {

/// A selector, with a gadget of its own.
struct Ggsw {
  explicit Ggsw(const Shape& of) : shape(of), matrix(of.words()) {}
  Ggsw(Ring of, Gadget gadget) : Ggsw(ggsw_shape(of, gadget, gadget)) {}

  Ring ring() const { return {shape.outputs - 1, shape.degree}; }

  Shape shape;
  Buffer<double> matrix;
};

/// The bits of an index, the least significant first.
using Index = std::span<const Ggsw* const>;

/// Writes the torus values of one entry of a table, which start as zeros.
using Entry = std::function<void(uint32_t index, std::span<double> values)>;

/// Vertical packing: the first `values` coefficients of `leaf` become those of the entry at `index`. Each
/// passes through one CMux for each bit.
void look_up(Index index, unsigned values, const Entry& entry, double* leaf);

/// The keys that turn a leaf into selectors.
struct Conversion {
  Ring ring;
  double sigma = 0;
  Gadget trace;
  Gadget scheme_switch;
};

class Converter {
 public:
  static void write(files::Writer& writer, const GlweKey& key, const Conversion& conversion);
  Converter(files::Reader& reader, const Conversion& conversion);

  /// Fills one selector from a leaf whose coefficient `first` + l is its bit at the weight of level l.
  ///
  /// Or fills w of them with a w-bit number x, by one trace for each level. Then coefficient
  /// `first` + l + j N / 2^(w - 1) must hold the top bit of x + j. The last selector gets the top bit of x,
  /// and each other one its own bit XOR that.
  void convert(const double* leaf, std::span<Ggsw> selectors, unsigned first = 0) const;

  /// HalfCBS, the paper's Algorithm 3: selectors for the low bits of `table[index]`, with no blind rotation.
  /// They keep the table's noise, so they need a coarser gadget than the index has.
  void half_bootstrap(Index index, std::span<const uint32_t> table, std::span<Ggsw> selectors) const;

 private:
  Ring ring_;
  Automorphisms trace_;
  SchemeSwitch scheme_switch_;
};

/// A reader on what `write` writes: evaluation keys are made in their stored form.
files::Reader stored(const std::function<void(files::Writer&)>& write);

}  // namespace lutra::runtime::toolkit
