#include "runtime/sorted/parameters.h"

#include <cmath>

#include "runtime/core/variance.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::sorted {
namespace {

/// The modulus switch's error is a sum of known terms with the key's random signs. The tail of such a sum is
/// at most this many times the Gaussian one (Bentkus and Dzindzalieva, 2015).
constexpr double kSignedSumFactor = 3.18;

/// The distance to the edge of a box, in deviations, at which that tail is just under 2^-128.
constexpr double kDeviations = 13.2;

/// The errors of one rotation's coefficients are weakly correlated through the key. A periodic table can
/// gather them on a few frequencies, where a particular key may be stronger than the mean.
constexpr double kCorrelationMargin = 4;

}  // namespace

const BootstrapParameters& default_parameters() {
  static constexpr BootstrapParameters kDefault = {.ring = kWideRing,
                                                   .ring_log2_sigma = -48.3,
                                                   .small = {1024, 1},
                                                   .small_log2_sigma = -22.83,
                                                   .key_switch = {3, 13},
                                                   .rotation = {44000, 2},
                                                   .rotation_body = {14000, 2}};
  return kDefault;
}

NoiseModel::NoiseModel()
    : key_switch(default_parameters().key_switch_noise()), rotation(default_parameters().rotation_noise()) {}

double NoiseModel::log2_failure(unsigned bits, double variance) {
  return log2_gaussian_tail(scale_for(bits) / 2, variance) + std::log2(kSignedSumFactor);
}

double NoiseModel::limit(unsigned bits) { return std::pow(scale_for(bits) / 2 / kDeviations, 2); }

// A mask is at most half a step from its nearest, and the centred switch halves that.
double NoiseModel::index_limit(unsigned bits) const {
  const double step = 0.5 / (extension_for(bits) * kWideRing.degree);
  return limit(bits) - key_switch - default_parameters().small_dimension() * std::pow(step / 4, 2);
}

double NoiseModel::sum_of_steps(double squared_heights) const {
  return kCorrelationMargin * squared_heights * rotation;
}

}  // namespace lutra::runtime::sorted
