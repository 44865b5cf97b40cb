#pragma once

#include <cstddef>

#include "runtime/core/gadget.h"

/// The inner loops of a shift by a wide digit, compiled once for each SIMD target like the shared kernels.
namespace lutra::runtime::amortized {

/// A matrix of two outputs that slides along a list of spectra, `step` at a time.
struct Filter {
  unsigned degree = 0;
  size_t rows = 0;
  size_t step = 0;
  const double* matrix = nullptr;          ///< [vector of points][row][output]
  const double* const* spectra = nullptr;  ///< Result i is the sum of spectra[i * step + r] times row r.
  size_t count = 0;                        ///< Of results, an even number.
  double* out = nullptr;                   ///< [result][output], `out_gap` doubles apart.
  size_t out_gap = 0;
};

struct FilterKernels {
  /// Writes the polynomial of each level's digits, one after another.
  void (*decompose)(unsigned degree, Gadget gadget, const double* polynomial, double* digits);

  /// Sets one entry of a filter's matrix, at the scale that Kernels::inverse expects.
  void (*set_entry)(unsigned degree, size_t rows, size_t row, unsigned output, const double* spectrum,
                    double* matrix);

  void (*apply)(const Filter& filter);
};

/// For the same target as kernels(), whose spectra they take.
const FilterKernels& filter_kernels();

}  // namespace lutra::runtime::amortized
