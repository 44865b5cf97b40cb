#include <fmt/core.h>
#include <llvm/Support/ErrorHandling.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "compiler/command.h"
#include "compiler/lower/lower.h"
#include "compiler/machine/print.h"
#include "compiler/source/clang.h"
#include "compiler/source/parameters.h"
#include "compiler/source/wrapper.h"
#include "lutra/error.h"

namespace lutra::compiler {
namespace {

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  ::setrlimit(resource, &limit);
}

/// Templates and macros can take any time and memory. Clang inherits the limits.
void limit_resources() {
  lower_limit(RLIMIT_CPU, kMaxSeconds);
  lower_limit(RLIMIT_CORE, 0);
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  lower_limit(RLIMIT_DATA, kMaxMemoryBytes);
#endif
  std::signal(SIGALRM, SIG_DFL);
  ::alarm(kMaxWaitSeconds);
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { exit_out_of_memory(); });
  std::set_new_handler(exit_out_of_memory);
}

std::string compile_job(const Job& job) {
  std::vector<Syntax> sources;
  std::vector<Pragma> pragmas;
  for (const std::string& source : job.sources) {
    std::ranges::copy(sources.emplace_back(job, source).pragmas(), std::back_inserter(pragmas));
  }
  const Interface interface = interface_of(job, sources);
  std::vector<std::string> bitcodes;
  for (size_t k = 0; k < sources.size(); ++k) {
    const std::string& source = job.sources[k];
    bitcodes.push_back(compile_to_bitcode(
        job, source, k == interface.source ? wrapper_of(interface, is_cpp_name(source)) : ""));
  }
  std::string assembly = assembly_of(lower(job, interface, bitcodes, pragmas));
  if (assembly.size() > isa::kMaxSourceBytes) {
    job.fail(fmt::format("the program's code and tables pass the limit of {} MiB of assembly",
                         isa::kMaxSourceBytes >> 20));
  }
  return assembly;
}

}  // namespace
}  // namespace lutra::compiler

int main(int count, char** words) {
  using namespace lutra::compiler;
  limit_resources();
  try {
    const std::string assembly = compile_job(Job({words + 1, words + count}));
    if (std::fwrite(assembly.data(), 1, assembly.size(), stdout) == assembly.size() &&
        std::fflush(stdout) == 0)
      return 0;
    throw lutra::FileError("cannot write the assembly");
  } catch (const std::bad_alloc&) {
    exit_out_of_memory();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return static_cast<int>(dynamic_cast<const lutra::FileError*>(&error) != nullptr ? Status::BadFile
                                                                                     : Status::BadProgram);
  }
}
