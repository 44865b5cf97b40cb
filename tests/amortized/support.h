#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "runtime/amortized/noise.h"
#include "tests/amortized/trials/trials.h"

namespace lutra::runtime::amortized::trials {

/// Checks that `measured` / `predicted` is in [low, high]. With LUTRA_TEST_FIGURES set, it prints both.
inline void check_variance(const char* what, double measured, double predicted, double low, double high) {
  const std::string figures =
      fmt::format("{}: measured 2^{:.2f}, model 2^{:.2f}", what, std::log2(measured), std::log2(predicted));
  if (std::getenv("LUTRA_TEST_FIGURES") != nullptr) fmt::print("{}\n", figures);
  INFO(figures);
  CHECK(measured >= low * predicted);
  CHECK(measured <= high * predicted);
}

}  // namespace lutra::runtime::amortized::trials
