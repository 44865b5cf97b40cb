#pragma once

#include <string>
#include <string_view>

#include "api/debug/datum.h"
#include "api/debug/target.h"

namespace lutra::api {

/// Takes the language's expressions, whose operands may also be registers, aliases as at the instruction
/// `scope`, variables, `v[i]@count` and `$pc`; and a compiled program's `x`, `p->x`, `*p` and `&x`, as the
/// target's selected frame sees them. Throws `Error` for a mistake.
Datum evaluate_expression(const Target& target, std::string_view text, uint32_t scope);

Datum read_register(const Target& target, const isa::Operand& reg);
Datum read_variable(const Target& target, uint32_t variable, uint32_t first = 0, uint32_t count = UINT32_MAX);

/// The elements, and then which of them are secret, if that is known.
std::string format_datum(const Target& target, const Datum& datum, char format = 0);

}  // namespace lutra::api
