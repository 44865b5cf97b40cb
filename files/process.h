#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lutra::files {

struct Finished {
  int status = 0;  ///< What it exited with, unless a signal ended it.
  int signal = 0;
  std::string output, errors;

  bool succeeded() const { return status == 0 && signal == 0; }
};

/// Runs the program at the path `command[0]`, with no shell. Throws `FileError` if it cannot be started.
Finished run_process(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace lutra::files
