#include <bit>

#include "compiler/lower/lifetimes.h"
#include "compiler/lower/link.h"
#include "compiler/lower/translator.h"

namespace lutra::compiler {
namespace {

/// A longer block is copied or filled by a loop of the library's.
constexpr uint64_t kLongestUnrolledBytes = 128;

/// Covers the bytes from `start` to `end` by accesses of at most `unit` bytes.
void cover(uint64_t start, uint64_t end, uint64_t unit, std::vector<Piece>& accesses) {
  while (start < end) {
    const uint64_t size = std::min(unit, std::bit_floor(end - start));
    accesses.push_back({8 * start, 8 * size});
    start += size;
  }
}

/// The accesses to one register's worth of memory.
std::vector<Piece> accesses_to(Piece piece) {
  if (piece.offset % 8 != 0) throw Unsupported("vectors of single bits are not supported; use an array");
  std::vector<Piece> accesses;
  cover(piece.offset / 8, (piece.offset + piece.bits + 7) / 8, 8, accesses);
  return accesses;
}

/// What the code shows of the elements at an address; null if nothing.
llvm::Type* type_at(const llvm::Value* address) {
  llvm::Type* type = nullptr;
  if (const auto* object = llvm::dyn_cast<llvm::AllocaInst>(address)) type = object->getAllocatedType();
  if (is_call_of(*address, kBeginMark))
    type = llvm::cast<llvm::CallInst>(address)->getArgOperand(0)->getType();
  if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(address)) type = step->getResultElementType();
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(address);
      global != nullptr && global->hasInitializer())
    type = global->getValueType();
  while (type != nullptr && type->isArrayTy()) type = type->getArrayElementType();
  return type;
}

/// How to cut a block so that each member moves whole and alone, and keeps what the tracer knows of it.
struct Grain {
  unsigned unit = 1;
  std::vector<Piece> members;  ///< Of one element, if they are known.
  uint64_t element_bytes = 0;
};

Grain grain_of(const llvm::MemIntrinsic& block, const llvm::DataLayout& layout) {
  const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&block);
  llvm::Type* type = type_at(block.getRawDest());
  if (llvm::Type* other = transfer != nullptr ? type_at(transfer->getRawSource()) : nullptr;
      other != nullptr && (type == nullptr || type->isIntegerTy(8))) {
    type = other;
  }
  Grain grain;
  if (type != nullptr) {
    grain.unit = unit_of(type, layout);
    if (layout.getTypeAllocSize(type) > kLongestUnrolledBytes) return grain;
    return {grain.unit, pieces_of(type, layout), layout.getTypeAllocSize(type)};
  }
  const llvm::Align from = transfer != nullptr ? transfer->getSourceAlign().valueOrOne() : llvm::Align();
  grain.unit = std::min<uint64_t>(8, std::max(block.getDestAlign().valueOrOne(), from).value());
  // Clang lists the offset, size and type of each member that an assignment copies.
  if (const llvm::MDNode* fields = block.getMetadata(llvm::LLVMContext::MD_tbaa_struct)) {
    const auto number = [&](unsigned k) {
      return llvm::mdconst::extract<llvm::ConstantInt>(fields->getOperand(k))->getZExtValue();
    };
    for (unsigned k = 0; k + 2 < fields->getNumOperands(); k += 3)
      grain.members.push_back({8 * number(k), 8 * number(k + 1)});
    grain.element_bytes = kLongestUnrolledBytes;
  }
  return grain;
}

std::vector<Piece> accesses_to(uint64_t bytes, const Grain& grain) {
  std::vector<Piece> accesses;
  uint64_t done = 0;
  for (uint64_t element = 0; grain.element_bytes > 0 && element < bytes; element += grain.element_bytes) {
    for (const auto [offset, bits] : grain.members) {
      const uint64_t start = element + offset / 8, end = start + (bits + 7) / 8;
      if (start < done || end > bytes) continue;
      cover(done, start, 8, accesses);
      cover(start, end, bits <= 64 ? 8 : grain.unit, accesses);
      done = end;
    }
  }
  cover(done, bytes, grain.unit, accesses);
  return accesses;
}

/// Whether it reads the neighbours of a bit-field only to put them back.
bool precedes_field_store(const llvm::LoadInst& read) {
  return read.hasOneUse() && read.user_back()->getName().starts_with("bf.clear");
}

}  // namespace

Value Translator::allocate(const llvm::AllocaInst& object) {
  llvm::Type* type = object.getAllocatedType();
  if (after_ && object.isStaticAlloca()) {
    Position position{linkage_.job.sources[0]};
    for (const llvm::DbgVariableRecord* record :
         llvm::findDVRDeclares(const_cast<llvm::AllocaInst*>(&object))) {
      position = {record->getVariable()->getFilename().str(), record->getVariable()->getLine()};
    }
    return linkage_.globals.add_object(object.getName().split('.').first.str(), type,
                                       *object.getAllocationSize(layout_), position);
  }
  const Value count = builder_.resize(value_of(object.getArraySize()), 64);
  return builder_.compute(Op::Alloca, 64, {builder_.apply(Op::Mul, count, layout_.getTypeAllocSize(type))});
}

Value Translator::address_of(const llvm::GEPOperator& step) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt fixed(64, 0);
  step.collectOffset(layout_, 64, scaled, fixed);
  Value address = value_of(step.getPointerOperand());
  for (const auto& [index, scale] : scaled) {
    const Value wide = integers_of(index).convert(values_of(index), 64, true)[0];
    address = builder_.apply(Op::Advance, address, builder_.apply(Op::Mul, wide, scale.getZExtValue()));
  }
  return fixed.isZero() ? address : builder_.apply(Op::Advance, address, fixed.getZExtValue());
}

Values Translator::load(const llvm::LoadInst& read) {
  const Value address = value_of(read.getPointerOperand());
  const Op op = precedes_field_store(read) ? Op::Peek : Op::Load;
  Values values;
  for (const Piece piece : pieces_of(read.getType(), layout_)) {
    const std::vector<Piece> accesses = accesses_to(piece);
    Values parts;
    for (const auto [offset, bits] : accesses) parts.push_back(builder_.load(bits, address, offset / 8, op));
    values.push_back(extract(builder_, parts, accesses, piece));
  }
  return values;
}

void Translator::store(const Values& values, llvm::Type* type, Value address, uint64_t offset) {
  const std::vector<Piece> pieces = pieces_of(type, layout_);
  for (size_t k = 0; k < pieces.size(); ++k) {
    for (const Piece access : accesses_to(pieces[k])) {
      builder_.store(extract(builder_, {values[k]}, {pieces[k]}, access), address,
                     offset + access.offset / 8);
    }
  }
}

void Translator::move_block(const llvm::MemIntrinsic& block) {
  const Value to = value_of(block.getRawDest()), from = value_of(block.getArgOperand(1));
  const Value length = builder_.resize(value_of(block.getLength()), 64);
  const bool is_fill = llvm::isa<llvm::MemSetInst>(block);
  const Grain grain = grain_of(block, layout_);
  if (!length.is_constant() || length.bits > kLongestUnrolledBytes) {
    const unsigned unit =
        is_fill && from.is_constant() && length.is_constant() && length.bits % 8 == 0 ? 8 : grain.unit;
    const char* name = is_fill ? "fill" : llvm::isa<llvm::MemMoveInst>(block) ? "move" : "copy";
    call_library(fmt::format("{}{}", name, 8 * unit), {to, from, length});
    return;
  }
  const std::vector<Piece> accesses = accesses_to(length.bits, grain);
  Values values;
  for (const auto [offset, bits] : accesses) {
    values.push_back(is_fill ? builder_.apply(Op::Mul, builder_.resize(from, bits), UINT64_MAX / 0xff)
                             : builder_.load(bits, from, offset / 8));
  }
  for (size_t k = 0; k < accesses.size(); ++k) builder_.store(values[k], to, accesses[k].offset / 8);
}

/// Each takes a multiple of 8 bytes, as on the host's stack and as `print` expects.
Value Translator::pack_arguments(const llvm::CallBase& call, unsigned first) {
  if (first >= call.arg_size()) return Value::number(64, 0);
  if (!packed_arguments_) packed_arguments_ = builder_.function.new_register(64);
  uint64_t offset = 0;
  for (unsigned k = first; k < call.arg_size(); ++k) {
    const Values values = values_of(call.getArgOperand(k));
    llvm::Type* type = call.isByValArgument(k) ? call.getParamByValType(k) : call.getArgOperand(k)->getType();
    const uint64_t bytes = layout_.getTypeAllocSize(type);
    if (call.isByValArgument(k)) {
      call_library("copy8", {builder_.apply(Op::Advance, packed_arguments_, offset), values[0],
                             Value::number(64, bytes)});
    } else if (values.size() == 1) {
      builder_.store(builder_.resize(values[0], 64, Op::Sext), packed_arguments_, offset);
    } else {
      store(values, type, packed_arguments_, offset);
    }
    offset += llvm::alignTo(bytes, 8);
  }
  packed_bytes_ = std::max(packed_bytes_, offset);
  return packed_arguments_;
}

}  // namespace lutra::compiler
