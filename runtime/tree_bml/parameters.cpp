#include "runtime/tree_bml/parameters.h"

#include <cmath>

#include "runtime/core/variance.h"
#include "runtime/tree_bml/wide_ring.h"

namespace lutra::runtime::tree_bml {

const Parameters& default_parameters() {
  static constexpr Parameters kDefault = {.bootstrap = {.ring = kWideRing,
                                                        .ring_log2_sigma = -48.3,
                                                        .small = {24, 32},
                                                        .small_log2_sigma = -16.45,
                                                        .key_switch = {3, 10},
                                                        .paired = true,
                                                        .rotation = Gadget::bits(23, 1),
                                                        .rotation_body = Gadget::bits(20, 1)},
                                          .theta = 2,
                                          .packing = Gadget::bits(8, 2),
                                          .packing_log2_sigma = -28.7};
  return kDefault;
}

std::vector<double> Parameters::numbers() const {
  std::vector<double> all = bootstrap.numbers();
  all.insert(all.end(), {1.0 * theta, 1.0 * packing.base, 1.0 * packing.levels, packing_log2_sigma});
  return all;
}

NoiseModel::NoiseModel(const Parameters& parameters) : entries(parameters.rows() * kBase) {
  const BootstrapParameters& bootstrap = parameters.bootstrap;
  const Gadget packing = parameters.packing;
  switching =
      bootstrap.key_switch_noise() +
      modulus_switch_variance(bootstrap.small_dimension(), 2 * bootstrap.ring.degree / parameters.rows());
  rotation = bootstrap.rotation_noise();
  tooth = bootstrap.ring_weight() * rounding_variance(packing);
  // The key is held in 32-bit words, masks included.
  const double row = std::exp2(2 * parameters.packing_log2_sigma) +
                     (1 + bootstrap.ring_weight()) * rounding_variance(0x1p-32);
  spill =
      static_cast<double>(bootstrap.ring.dimension()) * packing.levels * digit_variance(packing.base) * row;
}

// A value of the first layer is a sum of three steps, whose heights scale their noise. Any later layer may
// pack such values, for this result or for another one, and those may be as high as a digit allows.
double NoiseModel::result(unsigned layers, unsigned largest) const {
  const auto steps = [](unsigned height) { return 1.0 * (kBase - 1) * height * height; };
  const double later = rotation + tooth + entries * steps(kBase - 1) * spill;
  return steps(largest) * (layers > 1 ? rotation + tooth : rotation) + (layers - 1) * later;
}

double NoiseModel::log2_failure(double noise) const {
  return log2_gaussian_tail(kDigitScale / 2, switching + noise);
}

}  // namespace lutra::runtime::tree_bml
