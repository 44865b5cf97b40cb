#pragma once

#include "runtime/core/matrices.h"

namespace lutra::runtime {

/// Keys for X -> X^(2^s + 1), for each stage s from `first_stage` to log2 N. Stage s fixes the coefficients
/// at multiples of N / 2^(s - 1) and negates those halfway between them. Ciphertexts are GLWE, and `out`
/// never aliases `in`.
class Automorphisms {
 public:
  static void write(files::Writer& writer, const GlweKey& key, double sigma, Gadget gadget,
                    unsigned first_stage = 1);

  Automorphisms() = default;
  Automorphisms(files::Reader& reader, Ring ring, Gadget gadget, unsigned first_stage = 1);

  /// `sum` += the image of `in`; they may be the same.
  void add_image(unsigned stage, const double* in, double* sum) const;

  /// Keeps the coefficients at multiples of N / `keep` and zeroes all others, in each of `count` ciphertexts.
  /// Halving before each stage (Lee and Yoon's reverse trace) keeps the noise from doubling with it.
  void trace(double* ciphertexts, size_t count, unsigned keep) const;

  /// For a message that lies on multiples of m = N / 2^stage: `even` becomes twice its part on multiples of
  /// 2m, and `odd` twice the rest, divided by X^m. `even` is also the input.
  void split(unsigned stage, double* even, double* odd) const;

 private:
  Ring ring_;
  unsigned first_stage_ = 1;
  Matrices keys_;
};

}  // namespace lutra::runtime
