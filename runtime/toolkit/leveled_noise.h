#pragma once

#include "runtime/toolkit/leveled.h"

/// The noise of what leveled.h does, as variances on the unit torus. The formulas are for a ternary ring key:
/// under a binary one the errors of different coefficients are not independent.
namespace lutra::runtime::toolkit {

/// What one CMux adds to each coefficient, when its selector is 1.
struct CmuxNoise {
  double steady = 0;    ///< Drawn anew each time.
  double shared = 0;    ///< The mean of the part that the selector's own errors scale.
  unsigned errors = 0;  ///< How many of those there are: one for each level.

  double mean() const { return steady + shared; }

  /// That noise of variance `other`, and that of `depth` CMuxes under one selector, stray past `margin`.
  double log2_failure(double margin, double depth, double other) const;
};

/// For the noisiest of `width` selectors that Converter::convert makes from a leaf that carries `noise`.
CmuxNoise converted_noise(const Conversion& conversion, const Shape& selector, double noise,
                          unsigned width = 1);

/// For a selector from Converter::half_bootstrap, of an index of `bits` selectors that each add `cmux`.
CmuxNoise half_bootstrap_noise(const Conversion& conversion, const Shape& selector, double cmux,
                               unsigned bits);

}  // namespace lutra::runtime::toolkit
