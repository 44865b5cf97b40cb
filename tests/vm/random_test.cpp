#include <doctest/doctest.h>

#include "tests/vm/support/harness.h"
#include "tests/vm/support/random_program.h"

namespace lutra::vm::testing {
namespace {

/// Each seed takes one way of planning, so that all of them see many programs.
void check_random_programs(uint64_t first, uint64_t count, unsigned statements, unsigned widest = 16) {
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string source = random_program(seed, 1 + seed % statements, widest);
    INFO("seed ", seed, "\n", source);
    Trial trial(source, seed);
    trial.job.sources[0].fresh = seed % 7 != 0;
    trial.job.optimise = seed % 23 != 0 || widest > 16;
    const uint64_t window = seed % 5 < 2 ? 10 + seed % 50 : Plans::kWindowWeight;
    REQUIRE(trial.run_clear(window, seed % 5 == 0) == trial.interpret());
  }
}

void check_encrypted_programs(uint64_t first, uint64_t count) {
  for (uint64_t seed = first, done = 0; done < count; ++seed) {
    const std::string source = random_program(seed, 12);
    INFO("seed ", seed, "\n", source);
    const Trial trial(source, seed);
    const Report predicted = trial.cost();
    if (predicted.total.blind_rotations > 100) continue;
    Report report;
    REQUIRE(trial.run_encrypted(server_key(), &report) == trial.interpret());
    CHECK(report.total.blind_rotations == predicted.total.blind_rotations);
    CHECK(report.total.cmuxes == predicted.total.cmuxes);
    ++done;
  }
}

}  // namespace

TEST_CASE("random programs' plans give the interpreter's outputs") { check_random_programs(0, 2000, 19); }
TEST_CASE("wide random programs' plans give the interpreter's outputs") {
  check_random_programs(3000, 150, 13, 32);
  check_random_programs(4000, 100, 11, 64);
}
TEST_CASE("random programs run encrypted, with the counts that were predicted") {
  check_encrypted_programs(0, 12);
}

TEST_SUITE("full") {
  TEST_CASE("more and longer random programs' plans give the interpreter's outputs") {
    check_random_programs(10'000, 3000, 83);
    check_random_programs(20'000, 500, 31, 64);
  }
  TEST_CASE("more random programs run encrypted") { check_encrypted_programs(1000, 100); }
}

}  // namespace lutra::vm::testing
