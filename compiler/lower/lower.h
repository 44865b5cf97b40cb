#pragma once

#include <string>
#include <vector>

#include "compiler/interface.h"
#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Links the bitcode of each source with the C library, and translates all that the wrapper can reach.
Code lower(const Job& job, const Interface& interface, const std::vector<std::string>& bitcodes,
           const std::vector<Pragma>& pragmas);

}  // namespace lutra::compiler
