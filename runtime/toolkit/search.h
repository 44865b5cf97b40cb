#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>

#include "runtime/core/key_switch.h"
#include "runtime/kernels/kernels.h"

/// What the searches for parameters share.
namespace lutra::runtime::toolkit {

/// The cost model: seconds on one core, from counts of transforms, products and bytes read. Only ratios
/// matter.
double product_seconds(const Shape& shape);
/// For each of `batch` rotations that share a pass over the key.
double rotation_seconds(const Shape& shape, size_t bits, unsigned batch);
double key_switch_seconds(const KeySwitchShape& shape);

/// The security line, rounded up to hundredths.
double least_log2_sigma(size_t dimension, unsigned word_bits);

/// The most levels that a gadget may have, and the most bits that they may cover.
struct GadgetRange {
  uint32_t levels = 0;
  double bits = 0;

  bool holds(const auto& gadget) const {
    return gadget.base >= 2 && gadget.levels >= 1 && gadget.levels <= levels &&
           gadget.levels * std::log2(gadget.base) <= bits;
  }
};

/// Moves the base, by ever smaller factors, to where `noise()` is least. That is the balance between the
/// rounding, which falls with the base, and the key's noise, which rises.
void tune_base(auto& gadget, GadgetRange range, const auto& noise) {
  const double largest = std::floor(std::exp2(std::min(30.0, range.bits / gadget.levels)));
  gadget.base = std::min<double>(gadget.base, largest);
  double least = noise();
  const auto improves = [&](double factor) {
    const uint32_t before = gadget.base;
    gadget.base = std::clamp(std::round(before * factor), 2.0, largest);
    const double now = gadget.base == before ? least : noise();
    if (now >= least) gadget.base = before;
    least = std::min(least, now);
    return gadget.base != before;
  };
  for (const double factor : {2.0, 1.4, 1.2, 1.07, 1.03}) {
    while (improves(factor)) continue;
    while (improves(1 / factor)) continue;
  }
}

/// The same for the levels too, which past some number add more of the key's noise than they save in
/// rounding.
void tune_levels(auto& gadget, GadgetRange range, const auto& noise) {
  auto best = gadget;
  double least = HUGE_VAL;
  for (gadget.levels = 1; gadget.levels <= range.levels; ++gadget.levels) {
    tune_base(gadget, range, noise);
    if (noise() < least) best = gadget;
    least = std::min(least, noise());
  }
  gadget = best;
}

/// Branch and bound over the levels of gadgets, where a level more costs more and adds less noise.
template <class Parameters>
struct LevelSearch {
  using Gadgets = std::span<decltype(Parameters::trace) Parameters::* const>;

  std::function<double(const Parameters&)> cost;
  /// Chooses the bases, and says whether the goal is met.
  std::function<bool(Parameters&)> tune;
  std::optional<Parameters> best;

  /// Tries each of `gadgets` with up to the levels that it has in `finest`.
  void explore(Parameters finest, Gadgets gadgets) {
    Parameters coarsest = finest;
    for (const auto gadget : gadgets) (coarsest.*gadget).levels = 1;
    if ((best && cost(coarsest) >= cost(*best)) || !tune(finest)) return;
    if (gadgets.empty()) {
      best = finest;
      return;
    }
    auto& levels = (finest.*gadgets.front()).levels;
    const uint32_t most = levels;
    for (levels = 1; levels <= most; ++levels) explore(finest, gadgets.subspan(1));
  }
};

}  // namespace lutra::runtime::toolkit
