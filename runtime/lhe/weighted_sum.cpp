#include "runtime/lhe/weighted_sum.h"

#include <algorithm>

#include "runtime/core/torus.h"
#include "runtime/kernels/kernels.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime::lhe {

WeightedSum::WeightedSum(Gadget selector) : selector_(selector) {
  std::ranges::fill(digits_, 0.0);
  sum_[0].coefficients.fill(0);
}

void WeightedSum::add(const Bundle& bundle, size_t byte, unsigned bit, double weight) {
  if (bundle_ != nullptr && (bundle_ != &bundle || block_ != byte / kBlockBytes)) multiply_block();
  bundle_ = &bundle;
  block_ = byte / kBlockBytes;
  double left = centred(weight);
  for (unsigned level = 0; level < kSelectorLevels; ++level) {
    left *= selector_.base;
    const double digit = nearest_small(left);
    left -= digit;
    // X^-j brings coefficient j to the front.
    const size_t coefficient = byte % kBlockBytes + kBlockBytes * (bit + 8 * size_t{level});
    digits_[(kDegree - coefficient) % kDegree] += coefficient == 0 ? digit : -digit;
  }
}

void WeightedSum::multiply_block() {
  bundle_->block(block_, ciphertext_[0]);
  double* const of_digits = spectra_.data();
  double* const of_block = of_digits + kDegree;
  kernels().forward(kDegree, digits_.data(), of_digits);
  for (size_t first = 0; first < kRing.words(); first += kDegree) {
    kernels().forward(kDegree, &ciphertext_[0].coefficients[first], of_block);
    kernels().multiply_add(kDegree, of_digits, of_block, &sum_[0].coefficients[first]);
  }
  std::ranges::fill(digits_, 0.0);
}

void WeightedSum::finish(double constant, Leaf& out) {
  out.coefficients.fill(0);
  if (bundle_ != nullptr) {
    multiply_block();
    for (size_t first = 0; first < kRing.words(); first += kDegree)
      kernels().inverse(kDegree, &sum_[0].coefficients[first], &out.coefficients[first]);
    for (double& word : out.coefficients) word = centred(word * 2 / kDegree);
  }
  out.coefficients[kRing.dimension()] += constant;
}

}  // namespace lutra::runtime::lhe
