#pragma once

#include <cstdint>
#include <string>

namespace lutra::vm::testing {

/// A program of about `statements` that gives the tracer's facts much to do: wide registers of few
/// significant bits, branches on ranges, loops that ranges end, early exits, confined indexes and, with
/// `pointers`, addresses, allocations and recursion. Registers whose names start with `p` hold addresses, and
/// no output depends on their bits.
std::string tangled_program(uint64_t seed, unsigned statements, bool pointers);

}  // namespace lutra::vm::testing
