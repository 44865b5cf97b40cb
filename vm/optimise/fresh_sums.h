#pragma once

#include "vm/optimise/sums.h"

namespace lutra::vm {

/// Replaces the terms that are plain bits of fresh inputs by the bits of their total modulo 2^columns, where
/// that is cheaper than to expand them and turn a table by each. The total takes one refresh a digit, however
/// many terms it has. The sum must have been collected, and is so afterwards.
void total_fresh_terms(Words& words, Sum& sum, unsigned columns);

}  // namespace lutra::vm
