#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/keys.h"

namespace lutra::vm {

/// Medians over random secret operands, planning included.
struct Latency {
  double ms = 0;                   ///< From selectors to selectors: the result's refresh counts.
  double cold_ms = 0;              ///< From unrefreshed operands to the unrefreshed result.
  Backend backend = Backend::Lhe;  ///< The one that took the instruction.
};

/// Each instruction at each width: `add8`, `div16`, `mul64`, `lut8`, ...
std::vector<std::string> benchmark_names();

/// Works in the caller's TBB arena, and checks every result. Throws `ValueError` for an unknown name.
Latency measure_instruction(std::string_view name, Backend backend, unsigned threads,
                            const runtime::SecretKey& secret, const runtime::ServerKey& server);

}  // namespace lutra::vm
