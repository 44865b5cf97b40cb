#include "compiler/lower/escapes.h"

namespace lutra::compiler {
namespace {

/// A comparison, a distance or a few low bits cannot be made into the address again.
bool passes_address_on(const llvm::Instruction& user) {
  if (user.getType()->isVoidTy() || llvm::isa<llvm::LoadInst>(user)) return false;
  if (user.getType()->isIntegerTy() && user.getType()->getIntegerBitWidth() < 64) return false;
  return user.getOpcode() != llvm::Instruction::Sub ||
         !llvm::all_of(user.operand_values(), llvm::IsaPred<llvm::PtrToIntInst>);
}

}  // namespace

Escapes::Summary Escapes::summary_of(const llvm::CallBase& call, unsigned argument) {
  llvm::Function* callee = call.getCalledFunction();
  // What has no body is an instruction, or is refused.
  if (callee != nullptr && callee->isDeclaration()) return {false, true};
  if (callee == nullptr || argument >= callee->arg_size() || !prepare_(*callee)) return {};
  // A recursion finds the worst here.
  const auto [found, is_new] = summaries_.try_emplace(callee->getArg(argument));
  if (is_new) {
    const Spread spread = spread_of(*found->first);
    found->second = {spread.is_kept, spread.is_returned};
  }
  return found->second;
}

Escapes::Spread Escapes::spread_of(const llvm::Value& address) {
  Spread spread{.values = {&address}};
  for (std::vector pending = {&address}; !pending.empty() && !spread.is_kept;) {
    const llvm::Value* value = pending.back();
    pending.pop_back();
    for (const llvm::Use& use : value->uses()) {
      const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      spread.is_kept |= llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 0;
      spread.is_returned |= llvm::isa<llvm::ReturnInst>(user);
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(user)) {
        const Summary summary = summary_of(*call, use.getOperandNo());
        spread.is_kept |= summary.is_kept;
        if (!summary.is_returned) continue;
      }
      if (passes_address_on(*user) && spread.values.insert(user).second) pending.push_back(user);
    }
  }
  return spread;
}

}  // namespace lutra::compiler
