#pragma once

#include <cstdint>
#include <string>

#include "isa/meaning.h"

namespace lutra::vm::testing {

/// A program of about `statements` that `check` accepts: arithmetic at both widths, branches, bounded and
/// counted loops, calls, early exits, asserts, and loads and stores at any index.
std::string random_program(uint64_t seed, unsigned statements);

/// A program that applies one instruction. Operand i is secret if bit i of `secrets` is set, and public if
/// not.
std::string instruction_program(const isa::Signature& signature, unsigned secrets);

}  // namespace lutra::vm::testing
