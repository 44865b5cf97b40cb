#pragma once

#include "runtime/amortized/parameters.h"

namespace lutra::runtime::amortized {

/// Keys for the automorphisms X -> X^-1, X^-3, ...: the first alone, unless the sparse key is general.
class Substitutions {
 public:
  static void write(files::Writer& writer, const BatchParameters& parameters, const GlweKey& output_key);

  Substitutions(files::Reader& reader, const BatchParameters& parameters);

  /// out(X) = in(X^power) under the same key, for an odd power below 2N. `out` is not `in`.
  void apply(uint32_t power, const double* in, double* out) const;

  /// out(X) = in(X^-1), which negates an exponent.
  void reflect(const double* in, double* out) const { apply(2 * keys_.shape().degree - 1, in, out); }

 private:
  Matrices keys_;
};

/// Minus the key, in words.
Guarded<uint64_t> negated(const GlweKey& key);

}  // namespace lutra::runtime::amortized
