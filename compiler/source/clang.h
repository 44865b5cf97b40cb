#pragma once

#include <string>
#include <vector>

#include "compiler/interface.h"

/// Runs the clang program.
namespace lutra::compiler {

/// The program's path, and the flags that decide what the source means.
std::vector<std::string> clang_command(const Job& job, const std::string& source);

/// Compiles `source` with `appendix` after its last line, with no optimisation. Warnings go to standard
/// error; errors are thrown as `ProgramError`.
std::string compile_to_bitcode(const Job& job, const std::string& source, const std::string& appendix);

/// Those outside the library's headers, in order.
std::vector<Pragma> pragmas_of(const Job& job, const std::string& source);

/// Ends this program, and tells its caller why.
[[noreturn]] void exit_out_of_memory();

/// A directive that makes the next line that of `position`.
std::string line_directive(const Position& position);

}  // namespace lutra::compiler
