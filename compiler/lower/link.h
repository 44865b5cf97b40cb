#pragma once

#include "compiler/job.h"
#include "compiler/lower/llvm.h"

namespace lutra::compiler {

/// The sources' modules as one, with what they leave undefined of the C library.
std::unique_ptr<llvm::Module> link_program(const Job& job, llvm::LLVMContext& context,
                                           const std::vector<std::string>& bitcodes);

/// Whether it comes from our C library or from the system's headers.
bool is_library_function(const Job& job, const llvm::Function& function);

/// The name that its author gave it.
std::string source_name_of(const llvm::GlobalValue& global);
/// Where it is defined, if that is known, and otherwise the start of the main file.
Position position_of(const Job& job, const llvm::GlobalValue& global);

}  // namespace lutra::compiler
