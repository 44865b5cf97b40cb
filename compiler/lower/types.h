#pragma once

#include "compiler/lower/llvm.h"
#include "compiler/machine/integers.h"

namespace lutra::compiler {

/// Where each register of a value lies, when the value is in memory. Throws `Unsupported` for very many.
std::vector<Piece> pieces_of(llvm::Type* type, const llvm::DataLayout& layout);
/// The widths of those registers.
std::vector<uint8_t> widths_of(llvm::Type* type, const llvm::DataLayout& layout);
/// The bytes of the smallest number in it, as a power of two up to 8.
unsigned unit_of(llvm::Type* type, const llvm::DataLayout& layout);

/// The type of element `index` of a structure, array or vector, and its offset in bits.
std::pair<llvm::Type*, uint64_t> element_of(llvm::Type* type, unsigned index, const llvm::DataLayout& layout);
/// 0 for a number.
uint64_t element_count(llvm::Type* type);

}  // namespace lutra::compiler
