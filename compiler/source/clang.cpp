#include "compiler/source/clang.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "compiler/command.h"
#include "compiler/quote.h"
#include "files/process.h"
#include "lutra/error.h"

namespace lutra::compiler {
namespace {

/// The text goes through standard input, so it is the very text that the object will hold.
files::Finished run_clang(const Job& job, const std::string& source, const std::vector<std::string>& flags,
                          const std::string& appendix) {
  std::vector<std::string> command = clang_command(job, source);
  command.insert(command.end(), flags.begin(), flags.end());
  if (job.is_quiet) command.emplace_back("-w");
  const std::string folder = std::filesystem::path(source).parent_path();
  command.insert(command.end(), {"-iquote", folder.empty() ? "." : folder, "-fno-crash-diagnostics",
                                 job.colour ? "-fcolor-diagnostics" : "-fno-color-diagnostics",
                                 "-Wno-unknown-attributes", "-o", "-", "/proc/self/fd/0"});
  files::Finished finished =
      files::run_process(command, line_directive({source}) + job.text_of(source) + appendix);
  // Clang's driver catches a crash of its front end, and exits with 128 plus the signal. This program then
  // ends as clang did, and its caller explains.
  if (const int signal = finished.status > 128 ? finished.status - 128 : finished.signal; signal != 0) {
    if (finished.errors.find("LLVM ERROR: out of memory") != std::string::npos) exit_out_of_memory();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  if (finished.status != 0) throw ProgramError(finished.errors);
  return finished;
}

bool has_loop_keyword(std::string line) {
  std::ranges::replace_if(line, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::istringstream words(line);
  return std::any_of(std::istream_iterator<std::string>(words), {}, [](const std::string& word) {
    return word == "for" || word == "while" || word == "do";
  });
}

}  // namespace

void exit_out_of_memory() { std::_Exit(static_cast<int>(Status::OutOfMemory)); }

std::string line_directive(const Position& position) {
  return fmt::format("#line {} {}\n", position.line, in_quotes(position.file));
}

std::vector<std::string> clang_command(const Job& job, const std::string& source) {
  if (::access(LUTRA_CLANG, X_OK) != 0) job.fail("compiling C needs the package clang-19");
  std::vector<std::string> command = {LUTRA_CLANG, "-D__LUTRA__", "-isystem", job.resources / "include",
                                      "-fwrapv", "-ffp-contract=off", "-fno-math-errno",
                                      // LUTRA_BOUND ends in an `else`.
                                      "-Wno-dangling-else", "-Wno-empty-body", "-Wno-unknown-pragmas"};
  if (is_cpp_name(source)) {
    command.insert(command.end(), {"-xc++", "-std=gnu++20", "-Wno-error=c++11-narrowing", "-Wno-register"});
  } else {
    // Without __NO_CTYPE, glibc's <ctype.h> reads its own tables. The rest are only warnings to gcc.
    command.insert(command.end(), {"-xc", "-std=gnu17", "-D__NO_CTYPE", "-Wno-error=implicit-int",
                                   "-Wno-error=implicit-function-declaration", "-Wno-error=int-conversion",
                                   "-Wno-error=incompatible-function-pointer-types"});
  }
  command.insert(command.end(), job.preprocessor_flags.begin(), job.preprocessor_flags.end());
  return command;
}

std::string compile_to_bitcode(const Job& job, const std::string& source, const std::string& appendix) {
  // -O1 makes clang emit C's `inline` functions, but no pass runs and the headers are not told.
  files::Finished finished =
      run_clang(job, source,
                {"-c", "-emit-llvm", "-O1", "-U__OPTIMIZE__", "-D__NO_INLINE__", "-Xclang",
                 "-disable-llvm-passes", "-g", "-fstandalone-debug", "-fdebug-compilation-dir=/",
                 "-fno-discard-value-names", "-fignore-exceptions", "-fno-threadsafe-statics", "-fno-pic"},
                appendix);
  fmt::print(stderr, "{}", finished.errors);
  return std::move(finished.output);
}

std::vector<Pragma> pragmas_of(const Job& job, const std::string& source) {
  std::vector<Pragma> pragmas;
  size_t answered = 0;
  Position position;
  std::istringstream lines(run_clang(job, source, {"-E"}, "").output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) {
      std::istringstream(line.substr(2)) >> position.line;
      position.file = out_of_quotes(line.substr(line.find('"')));
      continue;
    }
    const size_t start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line.compare(start, 8, "#pragma ") == 0 &&
        !job.is_library(position.file)) {
      pragmas.push_back({position, line.substr(start + 8)});
    } else if (answered < pragmas.size() && has_loop_keyword(line)) {
      while (answered < pragmas.size()) pragmas[answered++].loop_line = position.line;
    }
    ++position.line;
  }
  return pragmas;
}

}  // namespace lutra::compiler
