#pragma once

#include <cstdint>
#include <string>

#include "isa/meaning.h"

namespace lutra::vm::testing {

/// Registers of this width are the letter and a digit, once `wide_registers` has declared them.
char letter_of(unsigned width);
std::string wide_registers(unsigned width);

/// A program of about `statements` that `check` accepts: arithmetic at each width up to `widest`, branches,
/// bounded and counted loops, calls, early exits, asserts, and loads and stores at any index.
std::string random_program(uint64_t seed, unsigned statements, unsigned widest = 16);

/// A program that applies one instruction. Operand i is secret if bit i of `secrets` is set, and public if
/// not. The shift of `qmul` is always public.
std::string instruction_program(const isa::Signature& signature, unsigned secrets);

}  // namespace lutra::vm::testing
