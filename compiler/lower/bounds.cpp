#include "compiler/lower/bounds.h"

#include <llvm/Analysis/LoopInfo.h>

#include <cstdio>

#include "compiler/lower/link.h"

namespace lutra::compiler {
namespace {

struct SourceLoop {
  llvm::BasicBlock *head, *body;
  std::vector<llvm::Instruction*> entries;  ///< The branches into it.
  llvm::DebugLoc location;
  bool has_side_entries = false;
  bool is_bounded = false;
};

/// "for.cond" for `for.cond12`.
llvm::StringRef role_of(const llvm::BasicBlock& block) { return block.getName().rtrim("0123456789"); }

bool starts_statement(const llvm::BasicBlock& block) {
  return llvm::is_contained({"for.cond", "while.cond", "do.body"}, role_of(block));
}

/// A loop with no test at its top starts with its body.
llvm::BasicBlock* body_of(llvm::BasicBlock& head, llvm::function_ref<bool(llvm::BasicBlock*)> is_inside) {
  if (!role_of(head).ends_with(".cond")) return &head;
  for (llvm::BasicBlock* block = head.getNextNode(); block != nullptr && !starts_statement(*block);
       block = block->getNextNode()) {
    const bool is_body = role_of(*block) == (role_of(head) == "for.cond" ? "for.body" : "while.body");
    if (is_body && is_inside(block)) return block;
  }
  return &head;
}

/// The statement that `latch` repeats, if LLVM sees no loop in it because a jump leads into its middle, as in
/// Duff's device.
std::optional<SourceLoop> loop_with_side_entries(llvm::BasicBlock& latch, const llvm::LoopInfo& found) {
  const llvm::MDNode* about = latch.getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
  if (about == nullptr || about->getNumOperands() < 2) return std::nullopt;
  llvm::BasicBlock* head = latch.getTerminator()->getSuccessor(0);
  if (found.isLoopHeader(head) || !starts_statement(*head)) return std::nullopt;
  std::set<llvm::BasicBlock*> inside = {head};
  for (llvm::BasicBlock* block = &latch; block != head; block = block->getPrevNode()) {
    if (block == nullptr) return std::nullopt;
    inside.insert(block);
  }
  SourceLoop loop{head,
                  body_of(*head, [&](llvm::BasicBlock* block) { return inside.contains(block); }),
                  {},
                  llvm::dyn_cast<llvm::DILocation>(about->getOperand(1))};
  for (llvm::BasicBlock& block : *latch.getParent()) {
    if (!inside.contains(&block) &&
        llvm::any_of(llvm::successors(&block), [&](llvm::BasicBlock* to) { return inside.contains(to); }))
      loop.entries.push_back(block.getTerminator());
  }
  loop.has_side_entries = true;
  return loop;
}

std::vector<SourceLoop> loops_of(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo found(dominators);
  std::vector<SourceLoop> loops;
  for (const llvm::Loop* loop : found.getLoopsInPreorder()) {
    loops.push_back(
        {loop->getHeader(),
         body_of(*loop->getHeader(), [&](llvm::BasicBlock* block) { return loop->contains(block); }),
         {},
         loop->getStartLoc()});
    for (llvm::BasicBlock* from : llvm::predecessors(loop->getHeader())) {
      if (!loop->contains(from)) loops.back().entries.push_back(from->getTerminator());
    }
  }
  // The last branch back to a head is the statement's end.
  for (llvm::BasicBlock& latch : llvm::reverse(function)) {
    auto loop = loop_with_side_entries(latch, found);
    if (loop && std::ranges::count(loops, loop->head, &SourceLoop::head) == 0)
      loops.push_back(std::move(*loop));
  }
  return loops;
}

/// The counter is public, and exact for every form of loop; the mark at the head tells the tracer that the
/// loop has a bound of its own.
void add_counter(SourceLoop& loop, llvm::Value* bound, const std::vector<llvm::Instruction*>& starts) {
  loop.is_bounded = true;
  llvm::Function& function = *loop.head->getParent();
  llvm::IRBuilder<> code(&function.getEntryBlock().front());
  llvm::Type* count = bound->getType();
  const auto mark = [&](llvm::StringRef name) {
    return function.getParent()->getOrInsertFunction(name, llvm::FunctionType::get(code.getVoidTy(), true));
  };
  llvm::Value* counter = code.CreateAlloca(count, nullptr, "turns");
  for (llvm::Instruction* start : starts) {
    code.SetInsertPoint(start);
    code.CreateStore(bound, counter);
  }
  code.SetInsertPoint(loop.body, loop.body->getFirstInsertionPt());
  code.SetCurrentDebugLocation(loop.location);
  llvm::Value* left = code.CreateLoad(count, counter);
  code.CreateCall(mark(kTurnMark), {left, llvm::isa<llvm::Constant>(bound) ? bound : left});
  code.CreateStore(code.CreateSub(left, llvm::ConstantInt::get(count, 1)), counter);
  if (!llvm::isa<llvm::ConstantInt>(bound)) return;
  code.SetInsertPoint(loop.head, loop.head->getFirstInsertionPt());
  code.CreateCall(mark(kLoopMark), {bound});
}

void apply_macro(const Job& job, llvm::CallInst& call, std::vector<SourceLoop>& loops) {
  for (llvm::BasicBlock* block = call.getParent()->getNextNode(); block != nullptr;
       block = block->getNextNode()) {
    const auto loop = std::ranges::find(loops, block, &SourceLoop::head);
    if (loop != loops.end()) {
      llvm::Value* bound = call.getArgOperand(0);
      const bool may_be_passed = loop->has_side_entries && llvm::isa<llvm::Constant>(bound);
      return add_counter(*loop, bound,
                         may_be_passed ? loop->entries : std::vector<llvm::Instruction*>{&call});
    }
    // This one never comes round.
    if (starts_statement(*block) || role_of(*block) == "while.body") return;
  }
  const llvm::DebugLoc& at = call.getDebugLoc();
  job.fail(at ? Position{at->getFilename().str(), at.getLine(), at.getCol()}
              : position_of(job, *call.getFunction()),
           "no loop follows this LUTRA_BOUND; put it before one, or use --bound for a recursion");
}

/// Its statement may never come round, and then it bounds nothing.
void apply_pragma(const Pragma& pragma, uint64_t bound, std::vector<SourceLoop>& loops) {
  const auto follows = [&](const SourceLoop& loop) {
    return !loop.is_bounded && loop.location && loop.location->getFilename() == pragma.position.file &&
           loop.location.getLine() >= pragma.position.line && loop.location.getLine() <= pragma.loop_line &&
           loop.head->getParent()->getSubprogram()->getLine() <= pragma.position.line;
  };
  const auto place_of = [](const SourceLoop& loop) {
    return std::pair(loop.location.getLine(), loop.location.getCol());
  };
  std::pair nearest(UINT_MAX, UINT_MAX);
  for (const SourceLoop& loop : loops) {
    if (follows(loop)) nearest = std::min(nearest, place_of(loop));
  }
  // A template has the loop in each of its instances.
  for (SourceLoop& loop : loops) {
    if (!follows(loop) || place_of(loop) != nearest) continue;
    add_counter(loop, llvm::ConstantInt::get(llvm::Type::getInt64Ty(loop.head->getContext()), bound),
                loop.entries);
  }
}

}  // namespace

void count_bounded_loops(const Job& job, llvm::Module& module, const std::vector<Pragma>& pragmas) {
  llvm::Function* macro = module.getFunction("__lutra_bound");
  if (macro == nullptr && pragmas.empty()) return;
  std::vector<SourceLoop> loops;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.getSubprogram() == nullptr) continue;
    std::ranges::move(loops_of(function), std::back_inserter(loops));
  }
  while (macro != nullptr && !macro->use_empty()) {
    auto* call = llvm::cast<llvm::CallInst>(macro->user_back());
    apply_macro(job, *call, loops);
    call->eraseFromParent();
  }
  // A header's pragmas come again with each file that includes it.
  std::set<std::pair<Position, std::string>> seen;
  for (const Pragma& pragma : pragmas) {
    const size_t most = pragma.text.find("max");
    if (!pragma.text.starts_with("loopbound") || !seen.emplace(pragma.position, pragma.text).second) continue;
    uint64_t bound = 0;
    if (most == std::string::npos ||
        llvm::StringRef(pragma.text).substr(most + 3).trim().getAsInteger(10, bound)) {
      job.fail(pragma.position, "write this pragma as: loopbound min 1 max 4");
    }
    apply_pragma(pragma, bound, loops);
  }
}

}  // namespace lutra::compiler
