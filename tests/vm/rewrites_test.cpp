#include <doctest/doctest.h>

#include "tests/vm/support/harness.h"
#include "tests/vm/support/loop_programs.h"

namespace lutra::vm::testing {
namespace {

using Family = std::string (*)(uint64_t seed, unsigned width, unsigned turns);

/// Some seeds take stored inputs or short windows. Equal inputs reach the ends of every sum's range, and
/// small ones end loops early and match keys.
void check_family(Family family, uint64_t first, uint64_t count, unsigned most_turns) {
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const unsigned width = std::array{8, 16, 16, 32, 8, 16, 32, 64}[seed % 8];
    const std::string source = family(seed, width, 2 + seed * 7 % most_turns);
    INFO("seed ", seed, "\n", source);
    Trial trial(source, seed);
    trial.job.sources[0].fresh = seed % 7 != 0;
    const uint64_t window = seed % 5 == 0 ? 30 + seed % 200 : Plans::kWindowWeight;
    REQUIRE(trial.run_clear(window, seed % 10 == 0) == trial.interpret());
    trial.fill_inputs(seed % 16);
    REQUIRE(trial.run_clear(window) == trial.interpret());
    trial.fill_inputs(std::array<uint64_t, 3>{UINT64_MAX, 0x8080808080808080, 0x7f7f7f7f7f7f7f7f}[seed % 3]);
    REQUIRE(trial.run_clear(window) == trial.interpret());
  }
}

}  // namespace

TEST_CASE("accumulators under conditions and exits give the interpreter's outputs") {
  check_family(accumulator_program, 0, 96, 19);
}
TEST_CASE("sums that are too tall for the ring give the interpreter's outputs") {
  check_family(accumulator_program, 1000, 8, 401);
}
TEST_CASE("guards that may imply one another give the interpreter's outputs") {
  check_family(guard_program, 0, 96, 41);
}
TEST_CASE("recurrences and keyed terms give the interpreter's outputs") {
  check_family(recurrence_program, 0, 48, 23);
}
TEST_CASE("walks down trees give the interpreter's outputs") { check_family(walk_program, 0, 24, 19); }
TEST_CASE("loops that start at a secret place give the interpreter's outputs") {
  check_family(late_start_program, 0, 48, 23);
}
TEST_CASE("remembered and counted indexes give the interpreter's outputs") {
  check_family(cursor_program, 0, 48, 29);
}
TEST_CASE("scans give the interpreter's outputs") { check_family(scan_program, 0, 120, 19); }
TEST_CASE("logic on flags gives the interpreter's outputs") { check_family(gate_program, 0, 64, 9); }
TEST_CASE("narrow cones give the interpreter's outputs") { check_family(cone_program, 0, 24, 5); }

TEST_SUITE("full") {
  TEST_CASE("more accumulators and cones give the interpreter's outputs") {
    check_family(accumulator_program, 10'000, 400, 47);
    check_family(accumulator_program, 20'000, 16, 701);
    check_family(cone_program, 10'000, 200, 9);
  }
  TEST_CASE("more late starts and cursors give the interpreter's outputs") {
    check_family(late_start_program, 10'000, 800, 31);
    check_family(cursor_program, 10'000, 500, 79);
  }
  TEST_CASE("more scans and logic give the interpreter's outputs") {
    check_family(scan_program, 10'000, 500, 29);
    check_family(gate_program, 10'000, 400, 13);
  }
  TEST_CASE("more guards, recurrences and walks give the interpreter's outputs") {
    check_family(guard_program, 10'000, 600, 83);
    check_family(recurrence_program, 10'000, 300, 47);
    check_family(walk_program, 10'000, 150, 23);
  }
}

}  // namespace lutra::vm::testing
