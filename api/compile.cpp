#include "api/compile.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "compiler/command.h"
#include "files/process.h"
#include "lutra/error.h"
#include "lutra/program.h"

namespace lutra {
namespace {

/// What the dynamic loader exits with when a library is missing.
constexpr int kCannotLoad = 127;

/// Beside the running program, then near the library or module that holds this code, then along the PATH.
std::vector<std::filesystem::path> places_of_compiler() {
  if (const char* chosen = std::getenv("LUTRA_CC")) return {chosen};
  std::error_code ignored;
  std::vector folders = {std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path()};
  if (Dl_info library; ::dladdr(&kCannotLoad, &library) != 0 && library.dli_fname[0] == '/') {
    const auto folder = std::filesystem::path(library.dli_fname).parent_path();
    for (const char* way : {"bin", "../bin", "../../bin"}) folders.push_back(folder / way);
  }
  const char* path = std::getenv("PATH");
  std::istringstream listed(path != nullptr ? path : "");
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(folder);
  for (auto& folder : folders) folder /= compiler::kProgramName;
  return folders;
}

std::string find_compiler(const std::string& source) {
  for (const auto& path : places_of_compiler()) {
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  throw ProgramError(
      fmt::format("{}: compiling C needs {}, which was not found; install the packages clang-19, "
                  "libclang-19-dev and llvm-19-dev and build Lutra again, or name it in LUTRA_CC",
                  source, compiler::kProgramName));
}

std::vector<std::string> command_to_compile(const std::vector<std::string>& names, bool is_text,
                                            const CompileOptions& options) {
  std::vector command = {find_compiler(names[0])};
  for (const std::string& define : options.defines) command.push_back("-D" + define);
  for (const std::string& folder : options.include_folders) command.push_back("-I" + folder);
  for (const std::string& size : options.sizes) command.push_back("--size=" + size);
  for (const std::string& name : options.public_inputs) command.push_back("--public=" + name);
  if (!options.entry.empty()) command.push_back("--entry=" + options.entry);
  if (options.bound) command.push_back(fmt::format("--bound={}", *options.bound));
  if (options.colour) command.emplace_back("--colour");
  if (!options.warn) command.emplace_back("--quiet");
  if (is_text) command.emplace_back("--text");
  command.emplace_back("--");
  command.insert(command.end(), names.begin(), names.end());
  return command;
}

std::string meaning_of_signal(int signal) {
  switch (signal) {
    case SIGXCPU:
      return fmt::format("compiling takes more than the limit of {} s", compiler::kMaxSeconds);
    case SIGALRM:
      return fmt::format("compiling has not ended after {} s; the machine is busy, or a header is a pipe",
                         compiler::kMaxWaitSeconds);
    case SIGKILL:
      return "the compiler was killed from outside, as happens when the machine runs out of memory";
    case SIGSEGV:
      return "the compiler crashed with a segmentation fault, as it does on code that is too deeply nested";
    default:
      return fmt::format("the compiler ended on signal {} ({})", signal, ::strsignal(signal));
  }
}

std::string run_compiler(const std::vector<std::string>& names, std::optional<std::string_view> text,
                         const CompileOptions& options) {
  if (names.empty()) throw ProgramError("there is no file to compile");
  files::Finished finished =
      files::run_process(command_to_compile(names, text.has_value(), options), text.value_or(""));
  while (finished.errors.ends_with('\n')) finished.errors.pop_back();
  if (finished.succeeded()) {
    if (options.warn && !finished.errors.empty()) options.warn(finished.errors);
    return std::move(finished.output);
  }
  if (finished.signal == SIGINT || finished.signal == SIGTERM) throw Stopped("compiling was stopped");
  if (finished.signal != 0)
    throw ProgramError(fmt::format("{}: {}", names[0], meaning_of_signal(finished.signal)));
  if (finished.status == static_cast<int>(compiler::Status::OutOfMemory)) {
    throw ProgramError(fmt::format("{}: compiling ran out of memory; the limit is {} GiB", names[0],
                                   compiler::kMaxMemoryBytes >> 30));
  }
  if (finished.status == kCannotLoad) {
    throw ProgramError(
        fmt::format("{}: compiling C needs the package clang-19\n{}", names[0], finished.errors));
  }
  if (finished.status == static_cast<int>(compiler::Status::BadFile)) throw FileError(finished.errors);
  throw ProgramError(finished.errors);
}

}  // namespace

bool api::is_c_source(std::string_view path) { return path.ends_with(".c") || compiler::is_cpp_name(path); }

Program compile(std::string_view path_or_text, const CompileOptions& options) {
  if (api::is_c_source(path_or_text) && path_or_text.find('\n') == std::string_view::npos) {
    return compile_files({std::string(path_or_text)}, options);
  }
  return Program::assemble(run_compiler({options.name}, path_or_text, options), options.name + ".lasm");
}

Program compile_files(const std::vector<std::string>& paths, const CompileOptions& options) {
  const std::string assembly = compile_to_assembly(paths, options);
  return Program::assemble(assembly, paths[0] + ".lasm");
}

std::string compile_to_assembly(const std::vector<std::string>& paths, const CompileOptions& options) {
  return run_compiler(paths, std::nullopt, options);
}

}  // namespace lutra
