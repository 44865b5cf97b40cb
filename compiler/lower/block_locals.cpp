#include "compiler/lower/block_locals.h"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/lower/lifetimes.h"

namespace lutra::compiler {
namespace {

bool is_end(const llvm::Value& user) {
  const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(&user);
  return marker != nullptr && marker->getIntrinsicID() == llvm::Intrinsic::lifetime_end;
}

/// The instruction before which a use needs its value.
llvm::Instruction* place_of_use(const llvm::Use& use) {
  auto* user = llvm::cast<llvm::Instruction>(use.getUser());
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
}

using Ends = std::multimap<const llvm::BasicBlock*, const llvm::Instruction*>;

/// Walks back from its uses to its definition.
bool lives_across(const llvm::Instruction& value, const Ends& ends) {
  std::vector<const llvm::Instruction*> pending;
  for (const llvm::Use& use : value.uses()) pending.push_back(place_of_use(use));
  for (std::set<const llvm::BasicBlock*> seen; !pending.empty();) {
    const llvm::Instruction* use = pending.back();
    pending.pop_back();
    const llvm::BasicBlock* block = use->getParent();
    const bool starts_here = block == value.getParent();
    for (auto [end, last] = ends.equal_range(block); end != last; ++end) {
      if (end->second->comesBefore(use) && (!starts_here || value.comesBefore(end->second))) return true;
    }
    if (starts_here) continue;
    for (const llvm::BasicBlock* before : llvm::predecessors(block)) {
      if (seen.insert(before).second) pending.push_back(before->getTerminator());
    }
  }
  return false;
}

/// Gives the holder of the address, which is still to be promoted.
llvm::AllocaInst* allocate_at_markers(llvm::AllocaInst& object) {
  llvm::AllocaInst* holder = add_address_holder(*object.getFunction());
  const auto records = llvm::findDVRDeclares(&object);
  llvm::Type* pointer = object.getType();
  const auto begin =
      object.getModule()->getOrInsertFunction(kBeginMark, llvm::FunctionType::get(pointer, true));
  while (!object.use_empty()) {
    auto* user = llvm::cast<llvm::Instruction>(object.user_back());
    llvm::IRBuilder<> code(user);
    if (is_end(*user)) {
      end_held_object(*holder, *user);
    } else if (user->isLifetimeStartOrEnd()) {
      llvm::Value* address = code.CreateCall(begin, llvm::PoisonValue::get(object.getAllocatedType()));
      llvm::Instruction* store = code.CreateStore(address, holder);
      for (const llvm::DbgVariableRecord* record : records) {
        llvm::DbgVariableRecord* copy = record->clone();
        copy->replaceVariableLocationOp(&object, address);
        store->getParent()->insertDbgRecordBefore(copy, store->getIterator());
      }
    } else {
      user->replaceAllUsesWith(code.CreateLoad(pointer, holder));
    }
    user->eraseFromParent();
  }
  for (llvm::DbgVariableRecord* record : records) record->eraseFromParent();
  object.eraseFromParent();
  return holder;
}

}  // namespace

void BlockLocals::find_new_ones() {
  for (auto* object : all_in<llvm::AllocaInst>(function_)) {
    if (llvm::none_of(object->users(), llvm::IsaPred<llvm::LifetimeIntrinsic>) || !objects_.insert(object))
      continue;
    const auto name =
        function_.getParent()->getOrInsertFunction("lutra.name", object->getType(), object->getType());
    for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(object->uses()))) {
      if (!llvm::isa<llvm::LifetimeIntrinsic>(use->getUser()))
        use->set(llvm::IRBuilder<>(place_of_use(*use)).CreateCall(name, object));
    }
  }
}

bool BlockLocals::may_be_outlasted(const llvm::AllocaInst& object) const {
  const Escapes::Spread spread = escapes_.spread_of(object);
  Ends ends;
  for (const llvm::User* user : object.users()) {
    const auto* instruction = llvm::cast<llvm::Instruction>(user);
    if (is_end(*user)) ends.emplace(instruction->getParent(), instruction);
  }
  return !ends.empty() && (spread.is_kept || llvm::any_of(spread.values, [&](const llvm::Value* value) {
                             return value != &object &&
                                    lives_across(*llvm::cast<llvm::Instruction>(value), ends);
                           }));
}

void BlockLocals::forget_those_that_stay() {
  objects_.remove_if([&](llvm::AllocaInst* object) {
    if (may_be_outlasted(*object)) return false;
    for (llvm::User* user : llvm::to_vector(object->users())) {
      if (!user->getType()->isVoidTy()) user->replaceAllUsesWith(object);
      llvm::cast<llvm::Instruction>(user)->eraseFromParent();
    }
    return true;
  });
}

void BlockLocals::allocate_the_rest() {
  if (objects_.empty()) return;
  auto holders = objects_.takeVector();
  for (llvm::AllocaInst*& object : holders) object = allocate_at_markers(*object);
  llvm::DominatorTree dominators(function_);
  llvm::PromoteMemToReg(holders, dominators);
}

}  // namespace lutra::compiler
