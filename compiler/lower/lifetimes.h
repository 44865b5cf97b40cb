#pragma once

#include "compiler/lower/llvm.h"

namespace lutra::compiler {

/// Gives the address of a new object, of its argument's type.
inline constexpr llvm::StringRef kBeginMark = "lutra.begin";
/// Ends the object at its argument, if there is one.
inline constexpr llvm::StringRef kEndMark = "lutra.end";

bool is_call_of(const llvm::Value& value, llvm::StringRef name);

/// A new variable for the address of an object while it lives. It starts as null.
llvm::AllocaInst* add_address_holder(llvm::Function& function);
/// Ends the object whose address `holder` has, and forgets it.
void end_held_object(llvm::AllocaInst& holder, llvm::Instruction& before);

/// Leaves LLVM's lifetime markers on just the objects that end before their function returns, and ends arrays
/// of variable length. The code must be as clang left it.
void mark_lifetimes(llvm::Function& function);

}  // namespace lutra::compiler
