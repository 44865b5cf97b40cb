#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lutra::compiler {

/// A place in a source file. Lines and columns count from 1.
struct Position {
  std::string file;
  uint32_t line = 1, column = 1;

  auto operator<=>(const Position&) const = default;
};

/// What was asked for, and the text of the files that it touches.
class Job {
 public:
  /// From the command line that command.h describes. Throws `FileError` or `ProgramError`.
  explicit Job(const std::vector<std::string>& words);

  std::vector<std::string> sources;  ///< The main file first.
  std::vector<std::string> preprocessor_flags;
  std::string entry;
  std::map<std::string, uint32_t> sizes;
  std::set<std::string> public_inputs;
  std::optional<uint32_t> bound;
  bool colour = false;
  bool is_quiet = false;
  std::filesystem::path resources;  ///< The folder with our headers and the C library.

  /// Empty if it cannot be read, as when a #line made the name up.
  const std::string& text_of(const std::string& file) const;
  /// Whether it is one of the system's headers or of ours, whose lines mean nothing to the user.
  bool is_library(std::string_view file) const;

  /// Throws `ProgramError`, with the line and a caret.
  [[noreturn]] void fail(const Position& position, std::string_view message) const;
  /// Likewise, for the program as a whole.
  [[noreturn]] void fail(std::string_view message) const;

 private:
  void take_option(std::string_view word);
  void take_size(std::string_view assignment);

  mutable std::map<std::string, std::string> texts_;
};

}  // namespace lutra::compiler
