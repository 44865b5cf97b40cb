#pragma once

#include "runtime/core/key_switch.h"
#include "runtime/core/matrices.h"
#include "runtime/lhe/ciphertexts.h"
#include "runtime/lhe/parameters.h"

namespace lutra::runtime::lhe {

inline constexpr Ring kRing = {kPolynomials - 1, kDegree};

/// An expansion runs from stage 10 down, and every later stage doubles the noise of those before it. Only the
/// stages from this one up need a finer gadget than the trace's.
inline constexpr unsigned kFirstFineStage = 6;

constexpr KeySwitchShape key_switch_shape(const Parameters& parameters) {
  return {
      kRing.dimension(), {parameters.small_dimension / kSmallDegree, kSmallDegree}, parameters.key_switch};
}

constexpr Shape rotation_shape(const Parameters& parameters) {
  return ggsw_shape(kRing, parameters.rotation, parameters.rotation_body, parameters.step_bits);
}

constexpr Shape selector_shape(const Parameters& parameters) {
  const Gadget body = {parameters.selector.base * parameters.selector.base, kSelectorLevels / 2};
  return ggsw_shape(kRing, parameters.selector, body);
}

}  // namespace lutra::runtime::lhe
