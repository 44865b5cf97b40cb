#pragma once

#include <optional>

#include "runtime/lhe/parameters.h"

namespace lutra::runtime::toolkit {

/// How many CMuxes a path may have between refreshes.
unsigned depth_of(const lhe::Parameters& parameters);

/// The cost model's seconds for one refresh in a full batch, and for expanding as many fresh bits.
double refresh_seconds(const lhe::Parameters& parameters);

/// The secure parameters with the least `refresh_seconds` among those that reach both figures, if any do.
std::optional<lhe::Parameters> cheapest_parameters(double log2_failure, unsigned depth);

}  // namespace lutra::runtime::toolkit
