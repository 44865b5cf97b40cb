#pragma once

#include <cstdint>
#include <string>

/// Random loops over arrays, each family aimed at one part of the optimiser. All take `turns` elements of
/// each input, and work on words of `width` bits.
namespace lutra::vm::testing {

/// Carries, saturation, rotations and extremes, each on the result of the last.
std::string chain_program(uint64_t seed, unsigned width, unsigned turns);

/// Accumulators under conditions, with early exits, secret indexes, and sums through extensions and shifts.
std::string accumulator_program(uint64_t seed, unsigned width, unsigned turns);

/// Exits and guards that may or may not imply one another, on values that shrink or grow.
std::string guard_program(uint64_t seed, unsigned width, unsigned turns);

/// Linear recurrences, remainders, common factors, and terms that one key picks.
std::string recurrence_program(uint64_t seed, unsigned width, unsigned turns);

/// Walks down trees that are kept in arrays, one in each turn.
std::string walk_program(uint64_t seed, unsigned width, unsigned turns);

/// Inner loops that start at a secret place, with counters that may or may not be worth aligning.
std::string late_start_program(uint64_t seed, unsigned width, unsigned turns);

/// Indexes that remember a best element or count what is kept, conditional extremes, and sliding totals.
std::string cursor_program(uint64_t seed, unsigned width, unsigned turns);

/// Loops that move their cursor in inner loops or on some branches. Some can only be traced turn by turn.
std::string scan_program(uint64_t seed, unsigned width, unsigned turns);

/// Logic on flags that part and meet again.
std::string gate_program(uint64_t seed, unsigned width, unsigned turns);

/// A long computation on at most 16 secret bits.
std::string cone_program(uint64_t seed, unsigned width, unsigned turns);

/// The XOR of look-ups that share bits of their indexes.
std::string parity_program(uint64_t seed, unsigned turns);

}  // namespace lutra::vm::testing
