#pragma once

#include <string>

namespace lutra::compiler {

/// Why a function or variable that nothing defines cannot be used, and what to do.
std::string refusal_of(const std::string& name);

}  // namespace lutra::compiler
