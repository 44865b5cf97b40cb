#pragma once

#include "runtime/lhe/prepared_keys.h"

/// The stages of a refresh, for backends that enter or leave through them.
namespace lutra::runtime::lhe {

/// Switches the digits to the small key and rotates one accumulator by each. Its coefficient l then holds the
/// high bit at the selector's level l, and its coefficient N/2 + l the low bit. At most Evaluator::kMaxBatch.
void rotate_digits(const PreparedKeys& keys, std::span<const Refresh> batch, bool on_two_cores,
                   Leaf* accumulators);

/// Makes `count` levels of the wanted selectors, from `first` on, out of a rotated accumulator.
void fill_selectors(const PreparedKeys& keys, const Leaf& accumulator, const Refresh& refresh, unsigned first,
                    unsigned count);

}  // namespace lutra::runtime::lhe
