#pragma once

#include <string>

#include "isa/object.h"

namespace lutra::isa {

/// The variables, then each instruction with its line and the tables that it is lowered to, then the
/// tables. Ends in a newline.
std::string listing(const Object& object);

}  // namespace lutra::isa
