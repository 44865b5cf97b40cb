#pragma once

#include "lutra/machine.h"
#include "runtime/lhe/parameters.h"

namespace lutra::api {

ParameterSet describe_parameters(const runtime::lhe::Parameters& parameters);

/// Those that `options` name, or else the default. Warns if they fail more often than the default.
runtime::lhe::Parameters chosen_parameters(const MachineOptions& options);

}  // namespace lutra::api
