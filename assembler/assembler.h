#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "isa/object.h"

namespace lutra::assembler {

struct Options {
  std::vector<std::string> defines;  ///< `NAME=VALUE`, each overriding a `.equ`.
  std::vector<std::filesystem::path> include_folders;
  bool colour = false;  ///< Whether diagnostics use terminal colours.
};

/// Throws `FileError` if the file cannot be read, or `ProgramError` with every diagnostic.
isa::Object assemble_file(const std::filesystem::path& path, const Options& options = {});

/// Likewise for text in memory. `name` stands in diagnostics, and includes are relative to its folder.
isa::Object assemble(std::string_view text, std::string_view name, const Options& options = {});

}  // namespace lutra::assembler
