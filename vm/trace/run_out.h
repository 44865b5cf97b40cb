#pragma once

#include <cstdint>

#include "isa/object.h"
#include "vm/trace/order.h"
#include "vm/trace/path.h"

namespace lutra::vm {

/// For a path that has just given `flag` a constant: in how many steps that takes it out of its loop, if it
/// does so soon and whatever the secrets are; otherwise 0. Such a path should not meet the others on its
/// way, so that `found = true` costs what `break` does.
uint32_t steps_to_run_out(const isa::Object& object, const Order& order, const Path& path,
                          const isa::Operand& flag);

}  // namespace lutra::vm
