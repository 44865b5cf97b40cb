#include "runtime/toolkit/leveled_noise.h"

#include <algorithm>
#include <bit>

#include "runtime/core/variance.h"

namespace lutra::runtime::toolkit {

double CmuxNoise::log2_failure(double margin, double depth, double other) const {
  return log2_mixed_tail(margin, other + depth * steady, depth * shared, errors);
}

// A level has one large error, in its constant coefficient, and small ones in the others. The scheme switch
// multiplies both by the key.
CmuxNoise converted_noise(const Conversion& conversion, const Shape& selector, double noise, unsigned width) {
  const Ring ring = conversion.ring;
  const double weight = key_weight(ring.dimension(), Distribution::Ternary);
  const double step = automorphism_variance(ring, conversion.trace, weight, conversion.sigma);
  const double parts = 1U << (width - 1);
  const double terms = std::max(1.0, parts - 1);
  const double large = terms * (noise + parts * parts * std::countr_zero(ring.degree) * step);
  // The trace leaves two steps' worth; each split doubles that and adds one.
  const double small = terms * (3 * parts - 1) * step;

  const Shape completion = mask_shape(ring, conversion.scheme_switch);
  const double switched = product_variance(completion, weight, conversion.sigma * conversion.sigma) +
                          (small + decomposition_variance(completion, weight)) * weight / ring.rank;
  const double digits = selector.gadget.levels * digit_variance(selector.gadget.base);
  return {.steady = decomposition_variance(selector, weight) + ring.dimension() * digits * switched,
          .shared = large * (weight * digits + selector.last.levels * digit_variance(selector.last.base)),
          .errors = selector.gadget.levels};
}

// The first CMux of a table has public arms, whose few small digits add next to nothing.
CmuxNoise half_bootstrap_noise(const Conversion& conversion, const Shape& selector, double cmux,
                               unsigned bits) {
  return converted_noise(conversion, selector, std::max(1U, bits - 1) * cmux);
}

}  // namespace lutra::runtime::toolkit
