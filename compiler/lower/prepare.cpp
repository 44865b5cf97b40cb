#include "compiler/lower/prepare.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/lower/link.h"

namespace lutra::compiler {
namespace {

/// In LLVM's instructions.
constexpr unsigned kLargestInlined = 60;

/// There is one thread and no device, so every access is an ordinary one.
void make_accesses_plain(llvm::Function& function) {
  for (auto* change : all_in<llvm::AtomicRMWInst>(function)) llvm::lowerAtomicRMWInst(change);
  for (auto* exchange : all_in<llvm::AtomicCmpXchgInst>(function)) llvm::lowerAtomicCmpXchgInst(exchange);
  for (auto* load : all_in<llvm::LoadInst>(function)) {
    load->setVolatile(false);
    load->setAtomic(llvm::AtomicOrdering::NotAtomic);
    load->dropUnknownNonDebugMetadata();
  }
  for (auto* store : all_in<llvm::StoreInst>(function)) {
    store->setVolatile(false);
    store->setAtomic(llvm::AtomicOrdering::NotAtomic);
  }
}

/// Promotion would drop their lines.
void mark_assignments(llvm::Function& function) {
  for (auto* store : all_in<llvm::StoreInst>(function)) {
    if (!llvm::isa<llvm::AllocaInst>(store->getPointerOperand()) || !store->getDebugLoc()) continue;
    llvm::IRBuilder<>(store).CreateIntrinsic(llvm::Intrinsic::donothing, {}, {});
  }
}

void copy_arguments_passed_by_value(llvm::Function& function) {
  llvm::IRBuilder<> code(&function.getEntryBlock().front());
  for (llvm::Argument& argument : function.args()) {
    if (!argument.hasByValAttr()) continue;
    llvm::Type* type = argument.getParamByValType();
    llvm::AllocaInst* copy = code.CreateAlloca(type, nullptr, argument.getName());
    argument.replaceAllUsesWith(copy);
    code.CreateMemCpy(copy, copy->getAlign(), &argument, {}, function.getDataLayout().getTypeAllocSize(type));
  }
}

/// Whether `address`, `offset` bytes into an object of `size`, is used only for accesses inside it.
bool stays_inside(const llvm::Value& address, uint64_t offset, uint64_t size,
                  const llvm::DataLayout& layout) {
  return llvm::all_of(address.users(), [&](const llvm::User* user) {
    const auto fits = [&](uint64_t bytes) { return offset <= size && bytes <= size - offset; };
    if (llvm::isa<llvm::LoadInst>(user)) return fits(layout.getTypeStoreSize(user->getType()));
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
      return store->getValueOperand() != &address &&
             fits(layout.getTypeStoreSize(store->getValueOperand()->getType()));
    }
    if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(user)) {
      const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
      return length != nullptr && fits(length->getZExtValue());
    }
    const auto* step = llvm::dyn_cast<llvm::GEPOperator>(user);
    llvm::APInt further(64, 0);
    return step != nullptr && step->accumulateConstantOffset(layout, further) &&
           stays_inside(*step, offset + further.getZExtValue(), size, layout);
  });
}

/// Puts a function in the place of its only call. LLVM's inliner would simplify it on the way.
void move_body(llvm::Function& callee, llvm::CallInst& call) {
  copy_arguments_passed_by_value(callee);
  for (llvm::Argument& argument : callee.args())
    argument.replaceAllUsesWith(call.getArgOperand(argument.getArgNo()));
  llvm::Function& caller = *call.getFunction();
  for (auto* object : all_in<llvm::AllocaInst>(callee)) {
    if (object->isStaticAlloca()) object->moveBefore(&*caller.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  }
  llvm::BasicBlock* before = call.getParent();
  llvm::BasicBlock* after = before->splitBasicBlock(&call);
  before->getTerminator()->setSuccessor(0, &callee.getEntryBlock());
  llvm::PHINode* result = nullptr;
  if (!call.getType()->isVoidTy()) {
    result = llvm::PHINode::Create(call.getType(), 1, "", after->begin());
    call.replaceAllUsesWith(result);
  }
  for (auto* exit : all_in<llvm::ReturnInst>(callee)) {
    if (result != nullptr) result->addIncoming(exit->getReturnValue(), exit->getParent());
    llvm::IRBuilder<>(exit).CreateBr(after);
    exit->eraseFromParent();
  }
  caller.splice(after->getIterator(), &callee);
  call.eraseFromParent();
}

void call_constructors(llvm::Function& wrapper) {
  llvm::GlobalVariable* list = wrapper.getParent()->getNamedGlobal("llvm.global_ctors");
  if (list == nullptr) return;
  std::multimap<uint64_t, llvm::Value*> by_priority;
  for (const llvm::Use& row : list->getInitializer()->operands()) {
    const auto* fields = llvm::cast<llvm::User>(row);
    by_priority.emplace(llvm::cast<llvm::ConstantInt>(fields->getOperand(0))->getZExtValue(),
                        fields->getOperand(1));
  }
  llvm::IRBuilder<> code(&*wrapper.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (const auto& [priority, constructor] : by_priority)
    code.CreateCall(wrapper.getFunctionType(), constructor);
  list->eraseFromParent();
}

}  // namespace

Preparer::Preparer(const Job& job)
    : job_(job), escapes_([this](llvm::Function& callee) {
        prepare(callee);
        return is_finished_[&callee];
      }) {
  analyses_.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses_.registerPass([] { return llvm::TargetIRAnalysis(); });
  analyses_.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses_.registerPass([] { return llvm::DominatorTreeAnalysis(); });
}

void Preparer::prepare(llvm::Function& function) {
  if (function.isDeclaration() || !is_finished_.emplace(&function, false).second) return;
  make_accesses_plain(function);
  if (!is_library_function(job_, function)) mark_assignments(function);
  copy_arguments_passed_by_value(function);
  BlockLocals locals(function, escapes_);
  locals.find_new_ones();
  inline_library(function);
  locals.find_new_ones();
  promote_variables(function, locals);
  locals.allocate_the_rest();
  is_finished_[&function] = true;
}

void Preparer::inline_library(llvm::Function& function) {
  for (auto* call : all_in<llvm::CallInst>(function)) {
    llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || callee->isVarArg() ||
        !is_library_function(job_, *callee))
      continue;
    prepare(*callee);
    if (!is_finished_[callee] || callee->getInstructionCount() > kLargestInlined) continue;
    llvm::InlineFunctionInfo unused;
    llvm::InlineFunction(*call, unused, false, nullptr, true);
  }
}

/// SROA would delete an access outside its object, so any object that may have one is hidden from it by a
/// call. Promoting pointers uncovers more objects that have none.
void Preparer::promote_variables(llvm::Function& function, BlockLocals& locals) {
  const llvm::DataLayout& layout = function.getDataLayout();
  llvm::IRBuilder<> code(function.getContext());
  const auto hide =
      function.getParent()->getOrInsertFunction("lutra.hide", code.getVoidTy(), code.getPtrTy());
  for (size_t hidden_before = SIZE_MAX;;) {
    locals.forget_those_that_stay();
    std::vector<llvm::CallInst*> hidden;
    for (auto* object : all_in<llvm::AllocaInst>(function)) {
      const auto size = object->getAllocationSize(layout);
      if (size && stays_inside(*object, 0, *size, layout)) continue;
      code.SetInsertPoint(object->getNextNode());
      hidden.push_back(code.CreateCall(hide, object));
    }
    const bool is_promising = hidden.size() < hidden_before;
    if (is_promising) llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(function, analyses_);
    analyses_.clear();
    for (llvm::CallInst* call : hidden) call->eraseFromParent();
    if (!is_promising || hidden.empty()) return;
    hidden_before = hidden.size();
  }
}

std::vector<llvm::Function*> Preparer::prepare_program(llvm::Function& wrapper) {
  // Inlining would fold a load from a constant, even one outside it.
  for (llvm::GlobalVariable& variable : wrapper.getParent()->globals())
    variable.setExternallyInitialized(true);
  for (auto* call : all_in<llvm::CallInst>(wrapper)) {
    llvm::Function* callee = call->getCalledFunction();
    if (callee != nullptr && !callee->isDeclaration() && !callee->isVarArg() && callee->hasOneUse() &&
        !is_library_function(job_, *callee)) {
      move_body(*callee, *call);
    }
  }
  call_constructors(wrapper);
  std::vector<llvm::Function*> functions;
  std::set<llvm::Value*> seen;
  for (std::vector<llvm::User*> pending = {&wrapper}; !pending.empty();) {
    llvm::User* user = pending.back();
    pending.pop_back();
    const auto follow = [&](llvm::User& from) {
      for (llvm::Value* operand : from.operand_values()) {
        auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand);
        if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant) && seen.insert(constant).second)
          pending.push_back(constant);
      }
    };
    if (auto* function = llvm::dyn_cast<llvm::Function>(user)) {
      prepare(*function);
      functions.push_back(function);
      for (llvm::Instruction& instruction : llvm::instructions(*function)) follow(instruction);
    } else {
      follow(*user);
    }
  }
  return functions;
}

}  // namespace lutra::compiler
