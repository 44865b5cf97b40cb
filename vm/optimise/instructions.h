#pragma once

#include <span>

#include "isa/recipe.h"
#include "vm/optimise/linear.h"

namespace lutra::vm {

/// Gives an instruction its cheapest form: wiring, diagrams, a selection, a sum or a table. It fills in the
/// word, the sum or the tournament of `result`.
void lower_instruction(Words& words, const isa::Signature& signature, const LazyOperands& operands,
                       LazyWord& result);

/// The plain way, for `-O0`: a look-up for each table of the recipe.
Word follow_recipe(Words& words, const isa::Recipe& recipe, std::span<const Word> operands);

}  // namespace lutra::vm
