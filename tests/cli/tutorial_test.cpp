#include <vector>

#include "tests/cli/shell.h"

namespace lutra::test {
namespace {

struct TutorialStep {
  std::string command;
  std::string output;
};

/// A block of `asm` is the file that its first line names. In a `console` block, commands follow "$ ".
std::vector<TutorialStep> read_tutorial() {
  std::vector<TutorialStep> steps;
  std::istringstream text(read_file(LUTRA_SOURCE_DIR "/docs/tutorial.md"));
  for (std::string line; std::getline(text, line);) {
    if (line == "```asm") {
      std::string source;
      while (std::getline(text, line) && line != "```") source += line + "\n";
      steps.push_back(
          {fmt::format("cat > {} <<'END'\n{}END", source.substr(2, source.find(':') - 2), source)});
    } else if (line == "```console") {
      while (std::getline(text, line) && line != "```") {
        if (line.starts_with("$ ")) {
          steps.push_back({line.substr(2)});
        } else {
          steps.back().output += line + "\n";
        }
      }
    }
  }
  return steps;
}

/// "..." in `pattern` stands for any text.
bool fits(std::string_view text, std::string_view pattern) {
  const size_t gap = pattern.find("...");
  if (gap == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, gap))) return false;
  for (size_t rest = gap; rest <= text.size(); ++rest) {
    if (fits(text.substr(rest), pattern.substr(gap + 3))) return true;
  }
  return false;
}

TEST_CASE("the tutorial's commands print what it says") {
  const std::vector<TutorialStep> steps = read_tutorial();
  REQUIRE(steps.size() > 10);
  std::string script = "exec 2>&1\n";
  for (const TutorialStep& step : steps)
    script += step.command + "\nstatus=$?; printf '\\f'; (exit $status)\n";
  std::istringstream outputs(Shell()(script).out);
  for (const TutorialStep& step : steps) {
    std::string output;
    REQUIRE(std::getline(outputs, output, '\f').good());
    CHECK_MESSAGE(fits(output, step.output), "$ ", step.command, "\n", output);
  }
}

}  // namespace
}  // namespace lutra::test
