#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// What the compiler and its caller agree on. It is a program of its own, so that nothing else loads LLVM:
///
///     lutra-cc [-DMACRO] [-IFOLDER] [--entry=NAME] [--size=NAME=N] [--public=NAME] [--bound=N] [--colour]
///              [--quiet] [--text] -- FILE...
///
/// It prints assembly, with diagnostics on standard error. --quiet leaves out the warnings, which can take
/// as long as compiling. With --text, FILE only names standard input.
namespace lutra::compiler {

inline constexpr std::string_view kProgramName = "lutra-cc";

enum class Status : uint8_t { Done, BadProgram, BadFile, OutOfMemory };

inline constexpr unsigned kMaxSeconds = 30;
/// Of wall time, for a wait that never ends, as on a header that is a pipe.
inline constexpr unsigned kMaxWaitSeconds = 4 * kMaxSeconds;
inline constexpr size_t kMaxMemoryBytes = size_t{4} << 30;
inline constexpr size_t kMaxFileBytes = 4 << 20;

constexpr bool is_cpp_name(std::string_view name) {
  return name.ends_with(".cc") || name.ends_with(".cpp") || name.ends_with(".cxx");
}

}  // namespace lutra::compiler
