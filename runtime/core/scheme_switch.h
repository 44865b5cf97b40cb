#pragma once

#include "runtime/core/matrices.h"

namespace lutra::runtime {

/// Completes the GLWE encryptions of a message at a gadget's levels into a GGSW ciphertext of it.
class SchemeSwitch {
 public:
  static void write(files::Writer& writer, const GlweKey& key, double sigma, Gadget gadget);

  SchemeSwitch() = default;
  SchemeSwitch(files::Reader& reader, Ring ring, Gadget gadget);

  /// Fills the rows of `ggsw` that belong to one level of its masks' gadget, from an encryption of the
  /// message times that level's weight. Each weight of the body's gadget must be one of those.
  void fill_level(const Shape& shape, unsigned level, const double* ciphertext, double* ggsw) const;

 private:
  Ring ring_;
  Matrices keys_;
};

}  // namespace lutra::runtime
