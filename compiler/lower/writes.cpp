#include "compiler/lower/writes.h"

namespace lutra::compiler {
namespace {

/// Andersen's analysis, by plain iteration.
class PointsTo {
 public:
  explicit PointsTo(const std::vector<llvm::Function*>& functions) {
    while (std::exchange(has_grown_, false)) {
      for (const llvm::Function* function : functions) {
        for (const llvm::Instruction& instruction : llvm::instructions(*function)) visit(instruction);
      }
    }
  }

  std::set<const llvm::Value*> written;

 private:
  using Objects = std::set<const llvm::Value*>;

  void add(Objects& to, const Objects& from) {
    if (&to == &from) return;
    const size_t before = to.size();
    to.insert(from.begin(), from.end());
    has_grown_ |= to.size() > before;
  }

  Objects& targets_of(const llvm::Value* value) {
    const auto [found, is_new] = targets_.try_emplace(value);
    Objects& targets = found->second;
    if (!is_new) return targets;
    if (llvm::isa<llvm::GlobalObject, llvm::AllocaInst>(value)) {
      targets.insert(value);
      const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value);
      if (variable != nullptr && variable->hasInitializer())
        add(contents_[value], targets_of(variable->getInitializer()));
    } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      for (const llvm::Value* operand : constant->operand_values()) add(targets, targets_of(operand));
    }
    return targets;
  }

  Objects loaded_from(const llvm::Value* address) {
    Objects loaded;
    for (const llvm::Value* object : targets_of(address))
      loaded.insert(contents_[object].begin(), contents_[object].end());
    return loaded;
  }

  void store(const llvm::Value* address, const Objects& stored) {
    for (const llvm::Value* object : targets_of(address)) {
      written.insert(object);
      add(contents_[object], stored);
    }
  }

  void visit(const llvm::Instruction& instruction) {
    if (const auto* write = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      store(write->getPointerOperand(), targets_of(write->getValueOperand()));
    } else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
      for (const llvm::Value* callee : Objects(targets_of(call->getCalledOperand()))) {
        if (const auto* function = llvm::dyn_cast<llvm::Function>(callee)) visit_call(*call, *function);
      }
    } else if (llvm::isa<llvm::ReturnInst>(instruction) && instruction.getNumOperands() > 0) {
      add(results_[instruction.getFunction()], targets_of(instruction.getOperand(0)));
    } else if (instruction.getType()->isIntegerTy() && instruction.getType()->getIntegerBitWidth() < 64) {
      return;
    } else if (llvm::isa<llvm::LoadInst>(instruction)) {
      add(targets_of(&instruction), loaded_from(instruction.getOperand(0)));
    } else if (llvm::isa<llvm::GetElementPtrInst>(instruction)) {
      add(targets_of(&instruction), targets_of(instruction.getOperand(0)));
    } else {
      for (const llvm::Value* operand : instruction.operand_values())
        add(targets_of(&instruction), targets_of(operand));
    }
  }

  /// A function is also the object that holds its variable arguments.
  void visit_call(const llvm::CallBase& call, const llvm::Function& callee) {
    if (llvm::isa<llvm::MemTransferInst, llvm::VACopyInst>(call))
      return store(call.getArgOperand(0), loaded_from(call.getArgOperand(1)));
    if (llvm::isa<llvm::MemSetInst>(call)) return store(call.getArgOperand(0), {});
    if (llvm::isa<llvm::VAStartInst>(call)) return store(call.getArgOperand(0), {call.getFunction()});
    if (callee.isDeclaration()) return add(targets_of(&call), {&call});
    for (unsigned k = 0; k < call.arg_size(); ++k) {
      add(k < callee.arg_size() ? targets_of(callee.getArg(k)) : contents_[&callee],
          targets_of(call.getArgOperand(k)));
    }
    add(targets_of(&call), results_[&callee]);
  }

  std::map<const llvm::Value*, Objects> targets_, contents_, results_;
  bool has_grown_ = true;
};

}  // namespace

std::set<const llvm::Value*> written_objects(const std::vector<llvm::Function*>& functions) {
  return PointsTo(functions).written;
}

}  // namespace lutra::compiler
