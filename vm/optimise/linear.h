#pragma once

#include <array>
#include <optional>

#include "vm/optimise/lazy_word.h"

namespace lutra::vm {

using LazyOperands = std::array<LazyWord*, 3>;

/// Makes `result` a sum, if the instruction is one or can pass on that of an operand.
bool lower_as_sum(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                  LazyWord& result);

/// Whether each user of a sum should have its terms, rather than its bits.
bool is_worth_sharing(Words& words, LazyWord& number);

}  // namespace lutra::vm
