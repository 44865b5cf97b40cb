// Every floating-point kernel, in terms of the operations of vector-inl.h alone. The tests include this
// over plain arrays, to check a width that the processor lacks.

// clang-format off
#include "runtime/kernels/complex-inl.h"
#include "runtime/kernels/fft-inl.h"
#include "runtime/kernels/digits-inl.h"
#include "runtime/kernels/multiply-inl.h"
#include "runtime/kernels/product-inl.h"
// clang-format on

inline Kernels make_kernels(const char* name, void (*sum_words)(const RowSum<uint32_t>&),
                            void (*sum_floats)(const RowSum<float>&)) {
  return {name,        kLanes,          forward, inverse,      multiply_add, add_rotated, set_entry,
          product_add, product_spectra, cmux,    rotate_steps, rotate_half,  sum_words,   sum_floats};
}
