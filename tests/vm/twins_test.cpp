// Two ways to write one thing must cost about the same.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/vm/support/harness.h"
#include "vm/plan/cost.h"

namespace lutra::vm::testing {
namespace {

/// `body` runs for each r1 = u[w0] and r2 = v[w0], with w1 and w2 their extensions, and may leave for `done`.
/// The results are w3 and `bins`.
std::string over_bytes(unsigned length, const std::string& body, const std::string& end = "") {
  return fmt::format(
      ".input u8 u[{0}], v[{0}], key\n.output u16 word, bins[4]\nld r5, key\nmov r4, 1\n"
      "next: ld r1, u[w0]\nld r2, v[w0]\nzext w1, r1\nzext w2, r2\n{1}\nadd w0, w0, 1\nblt w0, {0}, next\n"
      "done: {2}\nst word, w3",
      length, body, end);
}

uint64_t price_of(const Trial& trial) {
  const Work work = trial.cost().total;
  return kRefreshCmuxes * work.blind_rotations + work.cmuxes;
}

void check_twins(const std::string& natural, const std::string& tuned) {
  INFO(natural);
  Trial first(natural);
  Trial second(tuned);
  for (int round = 0; round < 2; ++round, first.draw_inputs(), second.draw_inputs())
    REQUIRE(first.run_clear() == second.interpret());
  CHECK(2 * price_of(first) <= 3 * price_of(second) + 10 * kRefreshCmuxes);
}

}  // namespace

TEST_CASE("an early exit costs about as much as a flag") {
  check_twins(over_bytes(60, "bz r1, done\nadd w3, w3, w2"),
              over_bytes(60, "ne r3, r1, 0\nand r4, r4, r3\ncdup w2, r4, w2\nadd w3, w3, w2"));
  check_twins(over_bytes(60, "beq r1, r2, 1f\nmov w3, 1\njmp done\n1:"),
              over_bytes(60, "xor w1, w1, w2\nor w4, w4, w1", "ne w3, w4, 0"));
}

TEST_CASE("an addition at a secret index costs about as much as one for each element") {
  check_twins(
      over_bytes(60, "ld w4, bins[r1]\nadd w4, w4, 1\nst bins[r1], w4"),
      over_bytes(60,
                 ".rept 4, k\neq w5, r1, \\k\nld w4, bins[\\k]\nadd w4, w4, w5\nst bins[\\k], w4\n.endr"));
}

TEST_CASE("a total is reduced or saturated once, wherever the program does it") {
  check_twins(over_bytes(60, "add w3, w3, w1\nmod w3, w3, 251"),
              over_bytes(60, "add w3, w3, w1", "mod w3, w3, 251"));
  check_twins(over_bytes(60, "addsat r3, r3, r1", "zext w3, r3"),
              over_bytes(60, "add w3, w3, w1", "min w3, w3, 255"));
}

TEST_CASE("a scan for an index costs about as much as a load") {
  check_twins(over_bytes(100, "lo r3, w0\nbne r3, r5, 1f\nmov w3, w1\n1:"),
              over_bytes(100, "", "ld r1, u[r5]\nzext w3, r1"));
}

TEST_CASE("a long computation on sixteen bits is one table") {
  const Trial trial(
      ".input u16 x\n.output u16 y\nld w0, x\n.rept 40, i\nmul w1, w0, w0\nror w1, w1, \\i\nadd w0, w0, "
      "w1\n.endr\nst y, w0");
  CHECK(trial.cost().total.blind_rotations == 0);
  CHECK(trial.run_encrypted() == trial.interpret());
}

TEST_CASE("a function of a short sum needs no refresh of the sum") {
  const Trial trial(over_bytes(20, "shr w1, w1, 4\nshr w2, w2, 4\nadd w4, w4, w1\nsub w4, w4, w2",
                               "relu w3, w4\nshr w3, w3, 3"));
  CHECK(trial.cost().total.blind_rotations == 0);
  CHECK(trial.run_encrypted() == trial.interpret());
}

TEST_CASE("one more product never adds more than six refreshes to a dot product") {
  for (const char* body : {"mulw w1, r1, r2\nadd w3, w3, w1", "smulw w1, r1, r2\nadd w3, w3, w1"}) {
    for (uint64_t length = 2, before = 0; length <= 64; ++length) {
      const uint64_t refreshes = Trial(over_bytes(length, body)).cost().total.blind_rotations;
      INFO(length, " times ", std::string(body));
      CHECK(refreshes <= before + 6);
      before = refreshes;
    }
  }
}

}  // namespace lutra::vm::testing
