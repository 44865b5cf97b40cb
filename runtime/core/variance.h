#pragma once

#include "runtime/core/key_switch.h"
#include "runtime/kernels/kernels.h"

/// The security line and the noise of each operation. Variances and deviations are on the unit torus.
namespace lutra::runtime {

/// The security line holds from this dimension up.
inline constexpr size_t kMinDimension = 450;

/// log2 of the least deviation at which a uniform binary or ternary key of this dimension has 128-bit
/// security, in words of `word_bits`: the fit to the lattice estimator that TFHE-rs uses for 132 bits.
double secure_log2_sigma(size_t dimension, unsigned word_bits);

/// False for a deviation that is not a number.
bool is_secure(size_t dimension, double log2_sigma, unsigned word_bits);

/// The expected sum of the squares of a key's coefficients.
double key_weight(size_t dimension, Distribution distribution);

/// Of one digit of a uniform value.
double digit_variance(uint32_t base);

/// Of rounding a uniform value to a multiple of `step`.
double rounding_variance(double step);

/// Of what a gadget's digits leave out.
double rounding_variance(Gadget gadget);

/// What the rows' noise and the transform's rounding add to each coefficient of one gadget product.
/// `weight` is the key's, and `row_variance` the noise in each coefficient of a row.
double product_variance(const Shape& shape, double weight, double row_variance);

/// What decomposing a GLWE ciphertext loses, when a product multiplies it by 1. A shape with fewer inputs
/// than outputs leaves the body alone.
double decomposition_variance(const Shape& shape, double weight);

/// In each coefficient after a blind rotation under a binary key of `bits`.
double rotation_variance(const Shape& shape, size_t bits, double weight, double sigma);

/// In each coefficient, from one automorphism.
double automorphism_variance(Ring ring, Gadget gadget, double weight, double sigma);

/// `weight` is that of the input's key, and `sigma` the deviation of the rows.
double key_switch_variance(const KeySwitchShape& shape, double weight, double sigma);

/// Of the centred switch to `steps` values, under a binary key or the heaviest block-binary one.
double modulus_switch_variance(size_t dimension, size_t steps, Distribution key = Distribution::Binary);

/// log2 of the probability that Gaussian noise strays further than `margin` either way.
double log2_gaussian_tail(double margin, double variance);

/// The same when the variance is `steady` + `shared` times the mean of the squares of `errors` standard
/// normal values: the noise of a path whose CMuxes all scale the few errors of one selector.
double log2_mixed_tail(double margin, double steady, double shared, unsigned errors);

}  // namespace lutra::runtime
