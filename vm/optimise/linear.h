#pragma once

#include <array>
#include <optional>

#include "vm/optimise/lazy_word.h"

namespace lutra::vm {

using LazyOperands = std::array<LazyWord*, 3>;

/// Makes `result` a sum, if the instruction is one or can pass on that of an operand.
bool lower_as_sum(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                  LazyWord& result);

/// An ordering of tall sums as the sign of their difference, for which few digits need a refresh.
std::optional<Bit> compare_sums(Words& words, isa::Op comparison, LazyWord& x, LazyWord& y);

/// Whether each user of a sum should have its terms, rather than its bits.
bool is_worth_sharing(Words& words, LazyWord& number);

}  // namespace lutra::vm
