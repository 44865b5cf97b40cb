#include "compiler/lower/types.h"

#include <bit>

namespace lutra::compiler {
namespace {

constexpr size_t kMaxPieces = 4096;

void add_pieces(llvm::Type* type, uint64_t offset, const llvm::DataLayout& layout,
                std::vector<Piece>& pieces) {
  if (type->isIntOrPtrTy() || type->isFloatingPointTy()) {
    std::ranges::copy(limbs_of(layout.getTypeSizeInBits(type), offset), std::back_inserter(pieces));
  }
  if (pieces.size() > kMaxPieces)
    throw Unsupported("this value is too large for registers; keep it in an array");
  for (uint64_t k = 0; k < element_count(type); ++k) {
    const auto [element, at] = element_of(type, k, layout);
    add_pieces(element, offset + at, layout, pieces);
  }
}

}  // namespace

uint64_t element_count(llvm::Type* type) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) return vector->getNumElements();
  return type->isArrayTy()    ? type->getArrayNumElements()
         : type->isStructTy() ? type->getStructNumElements()
                              : 0;
}

std::pair<llvm::Type*, uint64_t> element_of(llvm::Type* type, unsigned index,
                                            const llvm::DataLayout& layout) {
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    return {structure->getElementType(index),
            layout.getStructLayout(structure)->getElementOffsetInBits(index)};
  }
  llvm::Type* element = type->getContainedType(0);
  const uint64_t stride =
      type->isArrayTy() ? layout.getTypeAllocSizeInBits(element) : layout.getTypeSizeInBits(element);
  return {element, index * stride};
}

std::vector<Piece> pieces_of(llvm::Type* type, const llvm::DataLayout& layout) {
  std::vector<Piece> pieces;
  add_pieces(type, 0, layout, pieces);
  return pieces;
}

std::vector<uint8_t> widths_of(llvm::Type* type, const llvm::DataLayout& layout) {
  std::vector<uint8_t> widths;
  for (const Piece piece : pieces_of(type, layout)) widths.push_back(register_width(piece.bits));
  return widths;
}

unsigned unit_of(llvm::Type* type, const llvm::DataLayout& layout) {
  if (type->isIntOrPtrTy() || type->isFloatingPointTy()) {
    return 1U << std::countr_zero(layout.getTypeStoreSize(type).getFixedValue() | 8);
  }
  unsigned unit = 8;
  for (llvm::Type* element : type->subtypes()) unit = std::min(unit, unit_of(element, layout));
  return unit;
}

}  // namespace lutra::compiler
