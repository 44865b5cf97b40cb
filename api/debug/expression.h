#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/debug/target.h"

namespace lutra::api {

/// The value of an expression.
struct Datum {
  std::vector<double> elements;
  std::vector<bool> secret;  ///< For each element.
  std::optional<Type> type;  ///< Of a register or variable; a computed number has none.
};

/// Takes numbers, registers, aliases as at the instruction `scope`, variables, `v[i]`, `v[i]@count`, `$pc`
/// and C's operators. Throws `Error` for a mistake.
Datum evaluate_expression(const Target& target, std::string_view text, uint32_t scope);

/// Such as "1, 2, 3". `format` is gdb's letter (x, o, t, d, u, c, s, or f for q8.8), or 0 for the type's own
/// way.
std::string format_elements(const Datum& datum, char format = 0);

/// The elements, and then which of them are secret, if that is known.
std::string format_datum(const Target& target, const Datum& datum, char format = 0);

}  // namespace lutra::api
