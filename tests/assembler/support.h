#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "assembler/assembler.h"
#include "isa/instructions.h"
#include "lutra/error.h"

namespace lutra::assembler {

/// Whatever the assembler makes must pass `verify`.
inline isa::Object assembled(std::string_view text, const Options& options = {}) {
  isa::Object object = assemble(text, "test.lasm", options);
  isa::verify(object);
  return object;
}

/// The instructions, disassembled and joined by ` | `.
inline std::string code_of(std::string_view text, const Options& options = {}) {
  const isa::Object object = assembled(text, options);
  std::string joined;
  for (const isa::Instruction& instruction : object.code) {
    joined += (joined.empty() ? "" : " | ") + isa::disassemble(object, instruction);
  }
  return joined;
}

/// The diagnostics, or nothing if the text assembles.
inline std::string errors_of(std::string_view text, const Options& options = {}) {
  try {
    assembled(text, options);
    return "";
  } catch (const ProgramError& error) {
    return error.what();
  }
}

inline void check_refused(std::string_view text, std::string_view message, const Options& options = {}) {
  const std::string errors = errors_of(text, options);
  CHECK_MESSAGE(errors.find(message) != std::string::npos, "expected ", std::string(message),
                " in: ", errors);
}

}  // namespace lutra::assembler
