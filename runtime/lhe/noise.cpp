#include "runtime/lhe/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/core/variance.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime::lhe {
namespace {

/// How far a digit may stray.
constexpr double kMargin = 1.0 / 8;

constexpr unsigned kTraceStages = std::countr_zero(kDegree);

double ring_weight() { return key_weight(kRing.dimension(), Distribution::Ternary); }

/// The largest x in [0, high] that keeps a rising failure rate at `log2_rate`.
template <class Failure>
double most_within_rate(double log2_rate, double high, const Failure& log2_failure) {
  double low = 0;
  for (int i = 0; i < 28; ++i) {
    const double middle = (low + high) / 2;
    (log2_failure(middle) <= log2_rate ? low : high) = middle;
  }
  return low;
}

/// For a path of `length` CMuxes under one selector.
double log2_path_failure(const NoiseModel& model, double length, double other) {
  return log2_mixed_tail(kMargin, other + length * model.cmux_steady, length * model.cmux_shared,
                         kSelectorLevels);
}

/// The worse of the two extremes that `noise` may stand for: all of it Gaussian, or all one reused selector.
double log2_worst_failure(const NoiseModel& model, double noise, double other) {
  return std::max(log2_gaussian_tail(kMargin, other + noise),
                  log2_path_failure(model, noise / model.cmux, other));
}

// Each level of a selector has one large error, in its constant coefficient, and small ones in the others.
// The scheme switch multiplies both by the key. The large ones scale all that the selector ever multiplies.
void add_cmux_noise(const Parameters& parameters, const StageNoise& stage, NoiseModel& model) {
  const Shape shape = selector_shape(parameters);
  const double weight = ring_weight();
  const double refreshed = stage.rotation + 4 * kTraceStages * stage.trace_step;
  // Stage s of an expansion ends up on N / 2^(s - 1) coefficients, 2^(s - 1) times as large.
  const double tree =
      1.0 * kDegree * (kDegree * stage.expansion_step + (1U << (kFirstFineStage - 1)) * stage.trace_step);
  const double expanded = stage.public_key + storage_noise(32) + tree;
  const double level = weight * digit_variance(shape.gadget.base) + digit_variance(shape.last.base);
  model.cmux_shared = std::max(refreshed, expanded) * kSelectorLevels * level;

  const double spread = 5 * stage.trace_step * weight / kRing.rank + stage.scheme_switch;
  const double digits = 1.0 * kRing.dimension() * kSelectorLevels * digit_variance(shape.gadget.base);
  model.cmux_steady = decomposition_variance(shape, weight) + digits * spread;
}

NoiseModel work_out_model(const Parameters& parameters) {
  const StageNoise stage = stage_noise(parameters);
  NoiseModel model;
  model.trace = kTraceStages * stage.trace_step;
  model.rounding = storage_noise(16);
  model.fresh = stage.public_key + model.rounding;
  model.switching = stage.key_switch + stage.modulus_switch;
  add_cmux_noise(parameters, stage, model);
  // Any two terms may be the same bit of the same block, so deviations add.
  const uint32_t base = parameters.selector.base;
  model.weighed = std::pow(kSelectorLevels * base / 2.0, 2) * (stage.public_key + storage_noise(32));
  model.weight_bits = std::has_single_bit(base) ? kSelectorLevels * std::countr_zero(base) : 0;

  const double mean = model.cmux_steady + model.cmux_shared;
  const double rate = parameters.log2_failure;
  model.limit = most_within_rate(rate, kMargin * kMargin / -rate, [&](double noise) {
    return log2_gaussian_tail(kMargin, model.switching + noise);
  });
  const double longest = most_within_rate(rate, model.limit / mean, [&](double length) {
    return log2_path_failure(model, length, model.switching);
  });
  // The mixtures of a path and Gaussian noise that meet the rate form a convex set, so one unit covers all.
  model.cmux = longest > 0 ? model.limit / longest : mean;
  return model;
}

}  // namespace

double storage_noise(unsigned bits) {
  return (1 + ring_weight()) * rounding_variance(std::exp2(-1.0 * bits));
}

StageNoise stage_noise(const Parameters& parameters) {
  const double weight = ring_weight();
  const double sigma = std::exp2(parameters.ring_log2_sigma);
  const Shape completion = mask_shape(kRing, parameters.scheme_switch);
  return {
      .key_switch =
          key_switch_variance(key_switch_shape(parameters), weight, std::exp2(parameters.small_log2_sigma)),
      .modulus_switch = modulus_switch_variance(parameters.small_dimension, 2 * kDegree / kSelectorLevels,
                                                parameters.small_distribution()),
      .rotation = rotation_variance(rotation_shape(parameters), parameters.small_dimension, weight, sigma),
      .trace_step = automorphism_variance(kRing, parameters.trace, weight, sigma),
      .expansion_step = automorphism_variance(kRing, parameters.expansion, weight, sigma),
      .scheme_switch = product_variance(completion, weight, sigma * sigma) +
                       decomposition_variance(completion, weight) * weight / kRing.rank,
      .public_key = (1 + 2 * weight) * sigma * sigma};
}

NoiseModel noise_model(const Parameters& parameters) {
  // Its searches take as long as a small run, and every batch that is read asks again.
  static std::mutex mutex;
  static std::optional<std::pair<Parameters, NoiseModel>> last;
  {
    const std::scoped_lock lock(mutex);
    if (last && last->first == parameters) return last->second;
  }
  const NoiseModel model = work_out_model(parameters);
  const std::scoped_lock lock(mutex);
  last = {parameters, model};
  return model;
}

double NoiseModel::log2_failure(double noise) const { return log2_worst_failure(*this, noise, switching); }

double NoiseModel::log2_decryption_failure(double noise) const {
  return log2_worst_failure(*this, std::max(noise, rounding_variance(0x1p-16)), 0);
}

}  // namespace lutra::runtime::lhe
