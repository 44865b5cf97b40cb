// Runs the cases that programs/* and tests/programs/*.lasm carry in their comments (in C, after //):
//
//   ; in: VALUES           starts a case; a second such line goes on with it
//   ; out: name = value    a line that the case prints
//   ; fault: LINE          or else the line where it faults
//   ; slow                 moves the file's encrypted run to the suite "full"
//
// Every case runs in the clear. The first of each file also runs encrypted, and in "full" they all do.

#include <algorithm>
#include <optional>
#include <vector>

#include "tests/api/support.h"

namespace lutra::test {
namespace {

struct ProgramCase {
  std::vector<std::string> assignments;
  std::vector<std::string> lines;
  std::optional<uint32_t> fault;

  bool expects_something() const { return fault || !lines.empty(); }
};

struct ProgramFile {
  std::string path;
  std::vector<ProgramCase> cases;
  bool is_slow = false;
};

ProgramFile read_cases(const std::string& path) {
  ProgramFile file{path};
  std::istringstream text(read_file(path));
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line);
    std::string mark;
    std::string keyword;
    words >> mark >> keyword >> std::ws;
    if (mark != ";" && mark != "//") continue;
    if (keyword == "slow" && words.eof()) file.is_slow = true;
    if (keyword == "in:") {
      if (file.cases.empty() || file.cases.back().expects_something()) file.cases.emplace_back();
      for (std::string word; words >> word;) file.cases.back().assignments.push_back(word);
    } else if (keyword == "out:" || keyword == "fault:") {
      REQUIRE_MESSAGE(!file.cases.empty(), path, ": an expectation comes before any input");
      std::string rest;
      std::getline(words, rest);
      if (keyword == "out:") file.cases.back().lines.push_back(rest);
      if (keyword == "fault:") file.cases.back().fault = std::stoul(rest);
    }
  }
  return file;
}

std::vector<ProgramFile> program_files() {
  std::set<std::string> paths;
  for (const char* folder : {LUTRA_SOURCE_DIR "/programs", LUTRA_SOURCE_DIR "/tests/programs"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string extension = entry.path().extension();
      const bool is_c = extension == ".c" || (extension == ".cpp" && entry.path().stem() != "runner");
      if (extension == ".lasm" || (is_c && LUTRA_HAS_COMPILER)) paths.insert(entry.path());
    }
  }
  REQUIRE(!paths.empty());
  std::vector<ProgramFile> files;
  std::ranges::transform(paths, std::back_inserter(files), read_cases);
  return files;
}

/// The case's values, or only those that give `fields`.
Values values_for(const ProgramCase& example, const std::optional<std::vector<Field>>& fields = {}) {
  Values values;
  for (const std::string& assignment : example.assignments) {
    const std::string name = assignment.substr(0, assignment.find_first_of("[="));
    if (!fields || std::ranges::count(*fields, name, &Field::name) > 0) values.parse(assignment);
  }
  return values;
}

Outcome clear_outcome(const Program& program, const ProgramCase& example) {
  Outcome found;
  machine().simulate(program, values_for(example), [&](const Outcome& outcome) { found = outcome; });
  return found;
}

void check_expected(const Outcome& outcome, const ProgramCase& example) {
  CHECK(outcome.fault.value_or(Fault{}).line == example.fault.value_or(0));
  for (const std::string& line : example.lines) check_has("\n" + to_string(outcome), "\n" + line + "\n");
}

void check_encrypted(const ProgramFile& file, size_t index) {
  INFO(file.path, ", case ", index + 1);
  const ProgramCase& example = file.cases.at(index);
  const Program program = Program::load(file.path);
  const Ciphertext result = evaluated(program, {encrypted(program, values_for(example))},
                                      values_for(example, program.public_inputs()));
  machine().decrypt(keys().secret_key, result, [&](const Outcome& outcome) {
    check_expected(outcome, example);
    CHECK(to_string(outcome) == to_string(clear_outcome(program, example)));
  });
}

TEST_CASE("programs give what their comments say, in the clear") {
  for (const ProgramFile& file : program_files()) {
    INFO(file.path);
    CHECK(!file.cases.empty());
    const Program program = Program::load(file.path);
    for (size_t number = 0; const ProgramCase& example : file.cases) {
      ++number;
      INFO("case ", number);
      CHECK(example.expects_something());
      check_expected(clear_outcome(program, example), example);
    }
  }
}

TEST_CASE("each program's first case gives the same encrypted") {
  for (const ProgramFile& file : program_files()) {
    if (!file.is_slow) check_encrypted(file, 0);
  }
}

TEST_CASE("every other case gives the same encrypted" * doctest::test_suite("full")) {
  for (const ProgramFile& file : program_files()) {
    for (size_t index = file.is_slow ? 0 : 1; index < file.cases.size(); ++index)
      check_encrypted(file, index);
  }
}

}  // namespace
}  // namespace lutra::test
