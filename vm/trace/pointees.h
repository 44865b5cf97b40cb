#pragma once

#include <optional>

#include "vm/trace/datum.h"

namespace lutra::vm {

/// Where an address may point, if its objects are few enough to list.
std::optional<Pointees> pointees_of(const Knowledge& address);

/// What is known of a value that is one of the two. Pointees are listed only for `addresses`.
Knowledge join(const Knowledge& a, const Knowledge& b, bool addresses);

}  // namespace lutra::vm
