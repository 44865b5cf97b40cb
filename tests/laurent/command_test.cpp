#include <sys/resource.h>

#include "tests/cli/shell.h"

namespace lutra::test {
namespace {

constexpr std::string_view kScramble = R"(
.input  u8 x
.output u8 y
.func   u8 scramble(u8 v) = (v * v * v + 91 * v + 7) % 257 % 256
        ld   r0, x
        lut  r1, scramble, r0
        st   y, r1
)";

/// Of all the commands that have ended so far.
rusage commands_usage() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage;
}

}  // namespace

TEST_CASE("the command runs a byte table over 128 records within the paper's memory" *
          doctest::test_suite("full")) {
  const Shell shell;
  std::string inputs = "x\n";
  std::string expected = "y\n";
  for (unsigned i = 0; i < 128; ++i) {
    const unsigned x = i * 255 / 127;
    inputs += fmt::format("{}\n", x);
    expected += fmt::format("{}\n", (x * x * x + 91 * x + 7) % 257 % 256);
  }
  shell.write("table.lasm", kScramble);
  shell.write("inputs.csv", inputs);
  shell.ok("lutra keygen -o keys --backend laurent");
  shell.ok("lutra encrypt table.lasm --key keys/secret.key --inputs inputs.csv -o in");

  const Reply run =
      shell("lutra run table.lasm --backend laurent --key keys/server.key in -o out --stats stats");
  const double bytes = 1024.0 * static_cast<double>(commands_usage().ru_maxrss);
  MESSAGE(run.err, shell.read("stats"), bytes / 1e9, " GB");
  REQUIRE(run.status == 0);
  CHECK(shell.ok("lutra decrypt --key keys/secret.key out --csv") == expected);
  check_has(shell.read("stats"), "\"laurent\"");
  CHECK(bytes <= 12e9);
}

}  // namespace lutra::test
