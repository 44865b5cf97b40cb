#pragma once

#include "compiler/lower/llvm.h"

namespace lutra::compiler {

/// The objects that `functions` may write to. It follows pointers through calls and memory, without regard to
/// order or to the members of an object.
std::set<const llvm::Value*> written_objects(const std::vector<llvm::Function*>& functions);

}  // namespace lutra::compiler
