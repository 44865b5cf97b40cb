// Csmith's random programs against gcc. LUTRA_SEEDS=FIRST-LAST chooses the seeds of the case in "full".

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>

#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

constexpr const char* kCsmithHeaders = "/usr/include/csmith";
constexpr size_t kSecretGlobals = 3;

/// How many programs ended each way.
using Tally = std::map<std::string, std::vector<int>>;

struct Native {
  std::string checksum_line;
  uint64_t total;
};

/// Nothing if it runs on and on, as some of Csmith's programs do.
std::optional<Native> run_natively(const Scratch& scratch, uint32_t secret) {
  const files::Finished run =
      run_tool(scratch, {"prlimit", "--cpu=1", "--core=0", "./native", std::to_string(secret)});
  if (!run.succeeded()) return std::nullopt;
  const size_t second_line = run.output.find('\n') + 1;
  return Native{run.output.substr(0, second_line), std::stoull(run.output.substr(second_line))};
}

/// The first line of the message, without its place and numbers.
std::string reason_of(const Error& refusal) {
  const std::string text = refusal.what();
  const size_t start = text.find("error: ") + 7;
  return "refused: " +
         std::regex_replace(text.substr(start, text.find('\n') - start), std::regex("[0-9]+"), "N");
}

/// Some of its integer globals are changed by a secret byte each. A cheaper checksum keeps the plans small.
/// The native build prints Csmith's own first, so with a secret of 0 it serves the unchanged program too.
std::string with_secret_globals(const std::string& text, int seed) {
  static const std::regex kGlobal(R"(static (?:volatile )?u?int\d+_t (g_\d+) = .*)");
  std::vector<std::string> names;
  std::istringstream lines(text);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    if (line.size() < 200 && std::regex_match(line, match, kGlobal)) names.push_back(match[1]);
  }
  std::ranges::shuffle(names, std::mt19937(seed));
  std::string changes;
  for (size_t k = 0; k < std::min(kSecretGlobals, names.size()); ++k)
    changes += fmt::format("{} ^= (uint8_t)(secret >> {});", names[k], 8 * k);
  return fmt::format(R"(
    #include <csmith.h>
    #include <lutra.h>
    #include <stdlib.h>
    static uint64_t total;
    #define ADD(value) (total = (total << 5 | total >> 59) ^ (value))
    #ifdef __LUTRA__
    #define transparent_crc(value, name, flag) ADD(value)
    #define crc32_gentab()
    #define platform_main_end(checksum, flag)
    #else
    #define transparent_crc(value, name, flag) (ADD(value), transparent_crc(value, name, flag))
    #endif
    #define main random_main
    #include "random.c"
    #undef main
    LUTRA_ENTRY uint64_t run(uint32_t secret) {{ {} random_main(1, 0); return total; }}
    int main(int count, char **words) {{ printf("%lu", run(atoi(words[1]))); }})",
                     changes);
}

void check_with_secrets(const Scratch& scratch, int seed, Tally& tally) {
  vm::testing::Trial trial(
      compile_to_assembly({scratch.path("secret.c")}, {.include_folders = {kCsmithHeaders}}));
  uint32_t secret = std::mt19937(seed)() >> 8;
  std::optional<Native> expected = run_natively(scratch, secret);
  if (!expected) expected = run_natively(scratch, secret = 0);
  trial.set("secret", {secret});
  try {
    CHECK(trial.run_clear() == vm::testing::Outcome{{{expected.value().total}}});
    tally["with secrets, planned"].push_back(seed);
  } catch (const ProgramError& refusal) {
    tally["with secrets, " + reason_of(refusal)].push_back(seed);
  }
}

void check_seed(int seed, Tally& tally) {
  INFO("seed ", seed);
  const Scratch scratch;
  REQUIRE_MESSAGE(
      run_tool(scratch, {"csmith", "--seed", std::to_string(seed), "--output", "random.c"}).succeeded(),
      "this test needs the packages csmith and libcsmith-dev");
  scratch.write("secret.c", with_secret_globals(scratch.read("random.c"), seed));
  compile_natively(scratch, "secret.c", {"-I", kCsmithHeaders, "-o", "native"});
  const std::optional<Native> expected = run_natively(scratch, 0);
  if (!expected) return tally["endless"].push_back(seed);
  const Program program = Program::load(scratch.path("random.c"), {.include_folders = {kCsmithHeaders}});
  try {
    std::string printed;
    CHECK(simulated(program, {}, Format::Text, {.print = [&](std::string_view text) { printed += text; }}) ==
          "result = 0\n");
    CHECK(printed == expected->checksum_line);
    tally["simulated"].push_back(seed);
  } catch (const ProgramError& refusal) {
    // With nothing secret, the only reason is a run of more steps than the limit.
    check_has(refusal.what(), "--max-steps");
    return tally[reason_of(refusal)].push_back(seed);
  }
  check_with_secrets(scratch, seed, tally);
}

TEST_CASE("a few of Csmith's programs give gcc's checksum") {
  Tally tally;
  for (const int seed : {1, 3, 4}) check_seed(seed, tally);
  CHECK(tally["with secrets, planned"].size() == 3);
}

TEST_CASE("many of Csmith's programs give gcc's checksum" * doctest::test_suite("full")) {
  const char* range = std::getenv("LUTRA_SEEDS");
  int first = 1, last = 200;
  char dash = 0;
  if (range != nullptr) REQUIRE(!(std::istringstream(range) >> first >> dash >> last).fail());
  Tally tally;
  for (int seed = first; seed <= last; ++seed) check_seed(seed, tally);
  for (const auto& [ending, seeds] : tally)
    MESSAGE(seeds.size(), " ", ending, " (the first is seed ", seeds[0], ")");
  CHECK(!tally["simulated"].empty());
}

}  // namespace
}  // namespace lutra::test
