#include "runtime/toolkit/lhe_search.h"

#include <array>
#include <bit>

#include "runtime/lhe/evaluator.h"
#include "runtime/lhe/noise.h"
#include "runtime/lhe/shapes.h"
#include "runtime/toolkit/search.h"

namespace lutra::runtime::toolkit {
namespace {

// Within what lhe::flaw_of allows.
constexpr GadgetRange kSmallKeyRange = {.levels = 24, .bits = 30};
constexpr GadgetRange kRotationRange = {.levels = 4, .bits = 48};
constexpr GadgetRange kRingKeyRange = {.levels = 8, .bits = 48};
constexpr GadgetRange kSelectorRange = {.levels = lhe::kSelectorLevels, .bits = 28};

/// The dearest first, which prunes the most.
constexpr std::array kSearchedGadgets = {&lhe::Parameters::rotation,   &lhe::Parameters::rotation_body,
                                         &lhe::Parameters::trace,      &lhe::Parameters::scheme_switch,
                                         &lhe::Parameters::key_switch, &lhe::Parameters::expansion};

double path_length(const lhe::Parameters& parameters) {
  const lhe::NoiseModel model = lhe::noise_model(parameters);
  return model.limit / model.cmux;
}

void tune_stages(lhe::Parameters& p) {
  const auto tune = [&](Gadget& gadget, GadgetRange range, double lhe::StageNoise::* stage) {
    tune_base(gadget, range, [&] { return lhe::stage_noise(p).*stage; });
  };
  tune(p.key_switch, kSmallKeyRange, &lhe::StageNoise::key_switch);
  tune(p.rotation, kRotationRange, &lhe::StageNoise::rotation);
  tune(p.rotation_body, kRotationRange, &lhe::StageNoise::rotation);
  tune(p.trace, kRingKeyRange, &lhe::StageNoise::trace_step);
  tune(p.expansion, kRingKeyRange, &lhe::StageNoise::expansion_step);
  tune(p.scheme_switch, kRingKeyRange, &lhe::StageNoise::scheme_switch);
}

void tune_selector(lhe::Parameters& p) {
  tune_base(p.selector, kSelectorRange, [&] { return -path_length(p); });
}

}  // namespace

unsigned depth_of(const lhe::Parameters& parameters) {
  return static_cast<unsigned>(path_length(parameters));
}

double refresh_seconds(const lhe::Parameters& p) {
  const auto step = [](Gadget gadget) { return product_seconds(mask_shape(lhe::kRing, gadget)); };
  constexpr double kStages = std::countr_zero(lhe::kDegree);
  // A byte's expansion goes down the fine stages once, and then parts 32 levels; two bits are a quarter of
  // it.
  const double expansion =
      ((kStages + 1 - lhe::kFirstFineStage) * step(p.expansion) + 31 * step(p.trace)) / 4;
  const double level = kStages * step(p.trace) + 2 * lhe::kRing.rank * step(p.scheme_switch);
  return key_switch_seconds(lhe::key_switch_shape(p)) +
         rotation_seconds(lhe::rotation_shape(p), p.small_dimension, lhe::Evaluator::kMaxBatch) +
         lhe::kSelectorLevels * level + expansion;
}

std::optional<lhe::Parameters> cheapest_parameters(double log2_failure, unsigned depth) {
  const auto is_enough = [&](const lhe::Parameters& p) { return depth_of(p) >= depth && !lhe::flaw_of(p); };
  const auto tune = [&](lhe::Parameters& p) {
    tune_stages(p);
    if (is_enough(p)) return true;
    tune_selector(p);
    return is_enough(p);
  };
  LevelSearch<lhe::Parameters> search = {refresh_seconds, tune};
  lhe::Parameters finest = lhe::default_parameters();
  finest.log2_failure = log2_failure;
  finest.rotation = finest.rotation_body = {1024, kRotationRange.levels};
  finest.trace = finest.expansion = finest.scheme_switch = {64, kRingKeyRange.levels};
  const auto explore = [&](uint32_t dimension, double log2_sigma, std::initializer_list<uint32_t> steps) {
    finest.small_dimension = dimension;
    finest.small_log2_sigma = log2_sigma;
    tune_levels(finest.key_switch, kSmallKeyRange, [&] { return lhe::stage_noise(finest).key_switch; });
    for (const uint32_t step_bits : steps) {
      finest.step_bits = step_bits;
      search.explore(finest, kSearchedGadgets);
    }
  };
  explore(lhe::kBlockKeyDimension, lhe::kBlockKeyLog2Sigma, {kKeyBlock});
  for (uint32_t dimension = 480; dimension <= 1024; dimension += lhe::kSmallDegree)
    explore(dimension, least_log2_sigma(dimension, 32), {2, 1});
  if (!search.best) return {};
  // The table backends are built around the default selector, so it stays wherever it is enough.
  lhe::Parameters usual = *search.best;
  usual.selector = lhe::default_parameters().selector;
  return is_enough(usual) ? usual : search.best;
}

}  // namespace lutra::runtime::toolkit
