#pragma once

#include <fmt/core.h>

#include "files/process.h"
#include "tests/api/support.h"
#include "tests/vm/support/harness.h"

namespace lutra::test {

inline const CompileOptions kCpp{.name = "source.cpp"};

/// The outputs as JSON, or "fault at LINE: MESSAGE".
inline std::string result_of(const Program& program, std::initializer_list<std::string_view> assignments) {
  std::string text;
  machine().simulate(program, values_of(assignments), [&](const Outcome& outcome) {
    text = outcome.fault ? fmt::format("fault at {}: {}", outcome.fault->line, outcome.fault->message)
                         : to_string(outcome, Format::Json);
  });
  std::erase(text, '\n');
  return text;
}

/// Why the text does not compile, or why the check refuses it.
inline std::string refusal_of(std::string_view text, const CompileOptions& options = {}) {
  return message_of<ProgramError>([&] { machine().cost(compile(text, options)); });
}

/// The line of the fault for an input, alike in the interpreter and in a plan; 0 for none.
inline uint32_t fault_line(vm::testing::Trial& trial, uint64_t input) {
  trial.set("n", {input});
  const vm::testing::Outcome outcome = trial.interpret();
  CHECK(trial.run_clear() == outcome);
  return outcome.fault;
}

inline std::string assembly_of_text(std::string_view text, const std::string& name = "source.c") {
  const Scratch scratch;
  return compile_to_assembly({scratch.write(name, text)});
}

/// Finds the program along the PATH, and runs it in `scratch`.
inline files::Finished run_tool(const Scratch& scratch, std::vector<std::string> command) {
  command.insert(command.begin(), {"/usr/bin/env", "-C", scratch.folder()});
  return files::run_process(command);
}

/// Compiles for the host with the semantics that Lutra promises.
inline void compile_natively(const Scratch& scratch, const std::string& source,
                             std::vector<std::string> flags) {
  flags.insert(flags.begin(),
               {source.ends_with(".c") ? "gcc" : "g++", source, "-w", "-fwrapv", "-ffp-contract=off",
                std::string("-I") + LUTRA_SOURCE_DIR + "/compiler/include"});
  const files::Finished compiled = run_tool(scratch, flags);
  REQUIRE_MESSAGE(compiled.succeeded(), compiled.errors);
}

}  // namespace lutra::test
