#pragma once

#include <optional>

#include "assembler/lexer.h"
#include "assembler/names.h"

namespace lutra::assembler {

/// An instruction's name as it was written.
struct Mnemonic {
  isa::Op op;
  bool is_immediate;  ///< It has a trailing `i`.
};

std::optional<Mnemonic> find_mnemonic(std::string_view spelling);

/// Takes a register, or an alias of one.
isa::Operand take_register(Lexer& lexer, const Names& names);

/// Takes a mnemonic and its operands, by the instruction table, and fills them into `instruction`.
void take_instruction(Lexer& lexer, Assembly& assembly, isa::Instruction& instruction);

}  // namespace lutra::assembler
