#pragma once

#include "compiler/job.h"
#include "compiler/lower/block_locals.h"

namespace lutra::compiler {

/// Runs the two things that we ask of LLVM on a function: inlining, and moving variables into registers. The
/// user's own functions stay calls, so that their frames die when C says and the debugger can follow them.
class Preparer {
 public:
  explicit Preparer(const Job& job);

  /// Does nothing the second time.
  void prepare(llvm::Function& function);
  /// Makes the entry's code the wrapper's own, after the constructors of globals. Gives every function that
  /// it can reach, prepared.
  std::vector<llvm::Function*> prepare_program(llvm::Function& wrapper);

 private:
  void inline_library(llvm::Function& function);
  void promote_variables(llvm::Function& function, BlockLocals& locals);

  const Job& job_;
  Escapes escapes_;
  llvm::FunctionAnalysisManager analyses_;
  std::map<const llvm::Function*, bool> is_finished_;
};

}  // namespace lutra::compiler
