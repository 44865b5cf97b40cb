#pragma once

#include <optional>

#include "compiler/machine/terms.h"

/// Instructions that C can only spell in several steps.
namespace lutra::compiler {

/// The one instruction that gives `condition ? yes : no`. It may be wider, and then its low bits do.
std::optional<Term> idiom_of_choice(const Terms& terms, Comparison condition, Value yes, Value no);

/// The rotation that `a | b` is.
std::optional<Term> rotation_of(const Terms& terms, Value a, Value b);

}  // namespace lutra::compiler
