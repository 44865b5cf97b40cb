#include "compiler/lower/lifetimes.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace lutra::compiler {
namespace {

const llvm::DILocalScope* scope_at(const llvm::Instruction& instruction) {
  const llvm::DebugLoc& location = instruction.getDebugLoc();
  return location ? location->getScope()->getNonLexicalBlockFileScope() : nullptr;
}

/// Null for a temporary.
const llvm::DILocalScope* scope_of_variable(const llvm::Value& object) {
  if (!llvm::isa<llvm::AllocaInst>(object)) return nullptr;
  const auto records = llvm::findDVRDeclares(const_cast<llvm::Value*>(&object));
  return records.empty() ? nullptr : records[0]->getVariable()->getScope()->getNonLexicalBlockFileScope();
}

bool lies_in(const llvm::DIScope* inner, const llvm::DILocalScope* outer) {
  while (inner != outer && llvm::isa_and_nonnull<llvm::DILexicalBlockBase>(inner)) inner = inner->getScope();
  return inner == outer;
}

std::vector<llvm::Instruction*> markers_of(llvm::AllocaInst& object) {
  std::vector<llvm::Instruction*> markers;
  for (llvm::User* user : object.users()) {
    if (llvm::isa<llvm::LifetimeIntrinsic>(user)) markers.push_back(llvm::cast<llvm::Instruction>(user));
  }
  return markers;
}

/// All ways out of a block share the code that ends its variables: each stores a number, on which that code
/// then switches. Paths would merge there, and what differs between them would become secret. So if it only
/// ends lifetimes, the way that `choice` starts takes a copy, and goes straight to its target.
bool bypass_cleanup(llvm::StoreInst& choice) {
  auto* number = llvm::dyn_cast<llvm::ConstantInt>(choice.getValueOperand());
  std::vector<llvm::Instruction*> ends;
  size_t passed = 0;
  llvm::SwitchInst* last = nullptr;
  std::set<llvm::Instruction*> seen;
  for (llvm::Instruction* at = choice.getNextNode(); number != nullptr && seen.insert(at).second;) {
    const auto reads_choice = [&](const llvm::Value* value) {
      return llvm::isa<llvm::LoadInst>(value) &&
             llvm::getLoadStorePointerOperand(value) == choice.getPointerOperand();
    };
    if (auto* fork = llvm::dyn_cast<llvm::SwitchInst>(at);
        fork != nullptr && reads_choice(fork->getCondition())) {
      at = &fork->findCaseValue(number)->getCaseSuccessor()->front();
      if (llvm::isa<llvm::PHINode>(at)) break;
      last = fork;
      passed = ends.size();
    } else if (llvm::isa<llvm::BranchInst>(at) && at->getNumSuccessors() == 1) {
      at = &at->getSuccessor(0)->front();
    } else if (at->isLifetimeStartOrEnd() || reads_choice(at)) {
      if (!reads_choice(at)) ends.push_back(at);
      at = at->getNextNode();
    } else {
      break;
    }
  }
  if (last == nullptr) return false;
  llvm::BasicBlock* block = choice.getParent();
  auto* jump = llvm::BranchInst::Create(last->findCaseValue(number)->getCaseSuccessor());
  jump->copyMetadata(*last, llvm::LLVMContext::MD_loop);
  jump->setDebugLoc(block->getTerminator()->getDebugLoc());
  ends.resize(passed);
  for (llvm::Instruction*& end : ends) end = end->clone();
  for (llvm::BasicBlock* successor : llvm::successors(block)) successor->removePredecessor(block, true);
  while (&block->back() != &choice) block->back().eraseFromParent();
  for (llvm::Instruction* end : ends) end->insertInto(block, block->end());
  jump->insertInto(block, block->end());
  return true;
}

/// Whether an instruction is in `scope`, for those whose location can be trusted: that of a test or a branch
/// may lie outside its statement. So does that of a destructor's call, which its operand tells.
std::optional<bool> is_inside(const llvm::Instruction& instruction, const llvm::DILocalScope* scope,
                              const std::vector<llvm::AllocaInst*>& objects) {
  const auto belongs = [&](const llvm::Value* operand) {
    return llvm::is_contained(objects, operand) || lies_in(scope_of_variable(*operand), scope);
  };
  if (llvm::any_of(instruction.operand_values(), belongs)) return true;
  const llvm::DILocalScope* own = scope_at(instruction);
  if (own == nullptr || !instruction.mayReadOrWriteMemory()) return std::nullopt;
  return lies_in(own, scope);
}

/// Those from which the next instruction that tells may be inside.
std::set<llvm::BasicBlock*> blocks_that_start_inside(const llvm::DILocalScope* scope,
                                                     const std::vector<llvm::AllocaInst*>& objects) {
  std::set<llvm::BasicBlock*> silent;
  std::vector<llvm::BasicBlock*> found;
  for (llvm::BasicBlock& block : llvm::drop_begin(*objects[0]->getFunction())) {
    std::optional<bool> first;
    for (auto at = block.begin(); at != block.end() && !first; ++at) first = is_inside(*at, scope, objects);
    if (!first) silent.insert(&block);
    if (first == true) found.push_back(&block);
  }
  for (size_t k = 0; k < found.size(); ++k) {
    for (llvm::BasicBlock* before : llvm::predecessors(found[k])) {
      if (silent.erase(before) > 0) found.push_back(before);
    }
  }
  return {found.begin(), found.end()};
}

/// Clang marks neither a compound literal, nor a variable that follows a label or that a jump can pass. They
/// live while control is in `scope`, as the instructions' locations tell.
void mark_by_locations(const llvm::DILocalScope* scope, const std::vector<llvm::AllocaInst*>& objects) {
  llvm::Function& function = *objects[0]->getFunction();
  const std::set<llvm::BasicBlock*> starts_inside = blocks_that_start_inside(scope, objects);
  std::set<llvm::BasicBlock*> follows_inside;
  std::vector<std::pair<llvm::Instruction*, bool>> changes;
  for (llvm::BasicBlock& block : function) {
    bool lives = starts_inside.contains(&block);
    for (llvm::Instruction& instruction : llvm::make_range(block.getFirstNonPHIIt(), block.end())) {
      if (is_inside(instruction, scope, objects) == !lives)
        changes.emplace_back(&instruction, lives = !lives);
    }
    if (!lives &&
        llvm::any_of(llvm::successors(&block), [&](auto* to) { return starts_inside.contains(to); }))
      changes.emplace_back(block.getTerminator(), lives = true);
    if (lives) follows_inside.insert(llvm::succ_begin(&block), llvm::succ_end(&block));
  }
  for (llvm::BasicBlock& block : function) {
    if (follows_inside.contains(&block) && !starts_inside.contains(&block))
      changes.emplace(changes.begin(), block.getFirstNonPHI(), false);
  }
  for (const auto& [before, begins] : changes) {
    llvm::IRBuilder<> code(before);
    for (llvm::AllocaInst* object : objects)
      begins ? code.CreateLifetimeStart(object) : code.CreateLifetimeEnd(object);
  }
}

/// Clang saves the stack's height before a block's first such array, and restores it on each way out.
void end_arrays_of_variable_length(llvm::Function& function) {
  std::multimap<const llvm::DILocalScope*, llvm::Instruction*> restores;
  for (auto* call : all_in<llvm::IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::stacksave || !call->hasOneUse()) continue;
    llvm::Value* height = llvm::getLoadStorePointerOperand(call->user_back());
    if (height == nullptr) continue;
    for (llvm::User* user : height->users()) {
      if (auto* read = llvm::dyn_cast<llvm::LoadInst>(user)) restores.emplace(scope_at(*call), read);
    }
  }
  for (auto* array : all_in<llvm::AllocaInst>(function)) {
    const llvm::DILocalScope* scope = array->isStaticAlloca() ? nullptr : scope_of_variable(*array);
    if (!llvm::isa_and_nonnull<llvm::DILexicalBlock>(scope)) continue;
    llvm::AllocaInst* holder = add_address_holder(function);
    llvm::IRBuilder<>(array->getNextNode()).CreateStore(array, holder);
    for (auto [restore, end] = restores.equal_range(scope); restore != end; ++restore)
      end_held_object(*holder, *restore->second);
  }
}

}  // namespace

bool is_call_of(const llvm::Value& value, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

llvm::AllocaInst* add_address_holder(llvm::Function& function) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  llvm::IRBuilder<> code(&entry, entry.begin());
  llvm::AllocaInst* holder = code.CreateAlloca(code.getPtrTy());
  code.CreateStore(llvm::Constant::getNullValue(code.getPtrTy()), holder);
  return holder;
}

void end_held_object(llvm::AllocaInst& holder, llvm::Instruction& before) {
  llvm::IRBuilder<> code(&before);
  code.CreateCall(before.getModule()->getOrInsertFunction(kEndMark, code.getVoidTy(), code.getPtrTy()),
                  code.CreateLoad(code.getPtrTy(), &holder));
  code.CreateStore(llvm::Constant::getNullValue(code.getPtrTy()), &holder);
}

void mark_lifetimes(llvm::Function& function) {
  bool has_bypassed = false;
  for (auto* store : all_in<llvm::StoreInst>(function)) {
    if (store->getPointerOperand()->getName() == "cleanup.dest.slot") has_bypassed |= bypass_cleanup(*store);
  }
  if (has_bypassed) llvm::EliminateUnreachableBlocks(function, nullptr, true);

  llvm::MapVector<const llvm::DILocalScope*, std::vector<llvm::AllocaInst*>> unmarked;
  for (auto* object : all_in<llvm::AllocaInst>(function)) {
    const std::vector<llvm::Instruction*> markers = markers_of(*object);
    const llvm::DILocalScope* scope = scope_of_variable(*object);
    if (object->getName().starts_with(".compoundliteral") && !object->use_empty())
      scope = scope_at(*llvm::cast<llvm::Instruction>(object->user_back()));
    // A variable that is returned may be made in the place of the function's result.
    if (object->getName() == "retval") continue;
    if (function.getSubprogram() == nullptr || scope == function.getSubprogram()) {
      for (llvm::Instruction* marker : markers) marker->eraseFromParent();
    } else if (markers.empty() && scope != nullptr && object->isStaticAlloca() &&
               !llvm::isAllocaPromotable(object)) {
      unmarked[scope].push_back(object);
    }
  }
  for (const auto& [scope, objects] : unmarked) mark_by_locations(scope, objects);
  end_arrays_of_variable_length(function);
}

}  // namespace lutra::compiler
