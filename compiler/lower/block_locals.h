#pragma once

#include <llvm/ADT/SetVector.h>

#include "compiler/lower/escapes.h"

namespace lutra::compiler {

/// The objects of a function that have lifetime markers. One whose address cannot outlast its block becomes
/// a plain variable of the function, which costs nothing more. Any other is a new object each time.
class BlockLocals {
 public:
  BlockLocals(llvm::Function& function, Escapes& escapes) : function_(function), escapes_(escapes) {}

  /// Each use of such an object then takes the address from a call of its own. So neither inlining nor
  /// promotion can make an earlier copy of the address look like the variable itself.
  void find_new_ones();
  /// It can tell more after each round of promotion.
  void forget_those_that_stay();
  void allocate_the_rest();

 private:
  bool may_be_outlasted(const llvm::AllocaInst& object) const;

  llvm::Function& function_;
  Escapes& escapes_;
  llvm::SetVector<llvm::AllocaInst*> objects_;
};

}  // namespace lutra::compiler
