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
  const std::string load = over_bytes(256, "", "ld r1, u[r5]\nzext w3, r1");
  for (const char* pick : {"bne r3, r5, 1f\nmov w3, w1\n1:", "eq w4, r3, r5\nmul w4, w4, w1\nadd w3, w3, w4",
                           "eq w4, r3, r5\nneg w4, w4\nand w4, w4, w1\nor w3, w3, w4"})
    check_twins(over_bytes(256, std::string("lo r3, w0\n") + pick), load);
}

TEST_CASE("a loop that moves its cursor unevenly costs about as much as one with a state") {
  const auto over_text = [](const std::string& loop) {
    return ".input u8 text[40]\n.output u8 count\nnext: bge r0, 40, done\n" + loop +
           "\njmp next\ndone: st count, r3";
  };
  check_twins(
      over_text("1: bge r0, 40, done\nld r1, text[r0]\nand r1, r1, 5\nbnz r1, 2f\nadd r0, r0, 1\njmp 1b\n"
                "2: add r3, r3, 1\n"
                "3: bge r0, 40, done\nld r1, text[r0]\nand r1, r1, 5\nbz r1, next\nadd r0, r0, 1\njmp 3b"),
      over_text("ld r1, text[r0]\nand r1, r1, 5\nne r1, r1, 0\ngt r4, r1, r2\nadd r3, r3, r4\nmov r2, r1\n"
                "add r0, r0, 1"));
  check_twins(over_text("ld r1, text[r0]\nblt r1, 128, 1f\nadd r0, r0, 1\nadd r3, r3, 1\n1: add r0, r0, 1"),
              over_text("ld r1, text[r0]\nshr r1, r1, 7\ngt r2, r1, r2\nadd r3, r3, r2\nadd r0, r0, 1"));
}

TEST_CASE("a scan that only a count in memory can end is traced turn by turn") {
  const Trial trial(
      ".input u8 text[40]\n.output u8 place, turns\n"
      "1: ld r1, text[r0]\nblt r1, 128, 2f\nadd r0, r0, 1\n2: add r0, r0, 1\n"
      "ld r2, turns\nadd r2, r2, 3\nst turns, r2\nbne r2, 30, 1b\nst place, r0");
  CHECK(trial.run_clear() == trial.interpret());
}

TEST_CASE("a compaction costs about the same in a loop that a secret ends") {
  const auto keeping = [](const std::string& exit) {
    return ".input u16 u[32]\n.output u16 kept[32]\n1: ld w1, u[r0]\n" + exit +
           "\nblt w1, 1000, 2f\nst kept[r2], w1\nadd r2, r2, 1\n2: add r0, r0, 1\nblt r0, 32, 1b\ndone:";
  };
  check_twins(keeping("bz w1, done"), keeping("eq r4, w1, 0\nor r3, r3, r4\ncsel w1, r3, 0, w1"));
  // Each element would take 8 refreshes.
  CHECK(Trial(keeping("")).cost().total.blind_rotations < 32);
}

TEST_CASE("clearing the lowest bit until none is left costs about as much as counting them") {
  const std::string start = ".input u32 in\n.output u32 out\n.reg u32 x, less, n\nld x, in\n";
  check_twins(start + "1: bz x, 2f\nsub less, x, 1\nand x, x, less\nadd n, n, 1\njmp 1b\n2: st out, n",
              start + "popcnt n, x\nst out, n");
}

TEST_CASE("a loop from a secret place costs about as much as one over all places") {
  check_twins(
      ".input u8 u[40], key\n.output u16 word\nld r0, key\n1: bge r0, 40, 2f\nld r1, u[r0]\nzext w1, r1\nadd "
      "w3, w3, w1\nadd r0, r0, 1\njmp 1b\n2: st word, w3",
      ".input u8 u[40], key\n.output u16 word\nld r5, key\n1: blt r0, r5, 2f\nld r1, u[r0]\nzext w1, r1\nadd "
      "w3, w3, w1\n2: add r0, r0, 1\nblt r0, 40, 1b\nst word, w3");
}

TEST_CASE("to remember the best index costs about as much as to remember its element") {
  for (const unsigned length : {30, 100})
    check_twins(over_bytes(length, "ld r3, u[w3]\nble r1, r3, 1f\nmov w3, w0\n1:"),
                over_bytes(length, "ble r1, r3, 1f\nmov r3, r1\nmov w3, w0\n1:"));
}

TEST_CASE("a maximum under a condition costs about as much as one of masked values") {
  check_twins(over_bytes(60, "bne r2, r5, 1f\nble w1, w3, 1f\nmov w3, w1\n1:"),
              over_bytes(60, "eq r3, r2, r5\ncdup w1, r3, w1\nmax w3, w3, w1"));
}

TEST_CASE("to keep some elements costs about as much as to shift them") {
  const std::string ports = ".input u8 u[24]\n.output u8 kept[24]\n";
  check_twins(ports +
                  "1: ld r1, u[r0]\nblt r1, 100, 2f\nst kept[r2], r1\nadd r2, r2, 1\n2: add r0, r0, 1\nblt "
                  "r0, 24, 1b",
              ports +
                  "mov r0, 24\n1: ld r1, u[r0 - 1]\nblt r1, 100, 2f\n.rept 24, k\nld r2, kept[\\k]\nst "
                  "kept[\\k], r1\nmov r1, r2\n.endr\n2: sub r0, r0, 1\nbnz r0, 1b");
}

TEST_CASE("a flag that ends a loop costs about as much as an exit") {
  check_twins(
      ".input u8 u[32], key\n.output u8 at\nld r5, key\n1: bge r0, 32, 4f\nbnz r4, 4f\nld r1, u[r0]\nbne r1, "
      "r5, 2f\nmov r4, 1\njmp 3f\n2: add r0, r0, 1\n3: jmp 1b\n4: st at, r0",
      ".input u8 u[32], key\n.output u8 at\nld r5, key\n1: ld r1, u[r0]\nbeq r1, r5, 2f\nadd r0, r0, 1\nblt "
      "r0, 32, 1b\n2: st at, r0");
}

TEST_CASE("an assignment that is skipped only where it changes nothing is always made") {
  check_twins(over_bytes(60, "beq r1, r3, 1f\nadd w3, w3, 1\nmov r3, r1\n1:"),
              over_bytes(60, "ne w4, r1, r3\nadd w3, w3, w4\nmov r3, r1"));
  const std::string start = "bnz w0, 1f\nmov r3, r1\nmov r6, r1\n1: ", end = "pack w3, r3, r6";
  check_twins(
      over_bytes(60, start + "blt r1, r3, 1f\nble r1, r6, 2f\nmov r6, r1\njmp 2f\n1: mov r3, r1\n2:", end),
      over_bytes(60, start + "min r3, r3, r1\nmax r6, r6, r1", end));
}

TEST_CASE("values that are made long before their use cost no more than those made in time") {
  const std::string ports =
      ".input u32 seed\n.output u32 out\n.var u32 keys[70]\n.reg u32 key, state, part\nld key, seed\n";
  const std::string make = "rol part, key, 7\nadd key, key, part\nrol part, key, 13\nadd key, key, part\n";
  const std::string use =
      "rol part, state, 5\nxor part, part, key\nadd state, state, part\nmul state, state, 0x1011\n";
  const auto refreshes = [](const std::string& source) {
    Trial trial(source);
    REQUIRE(trial.run_clear() == trial.interpret());
    return trial.cost().total.blind_rotations;
  };
  const uint64_t early =
      refreshes(ports + ".rept 70, k\n" + make +
                "st keys[\\k], key\n.endr\n.rept 70, k\nld key, keys[\\k]\n" + use + ".endr\nst out, state");
  CHECK(20 * early <= 21 * refreshes(ports + ".rept 70\n" + make + use + ".endr\nst out, state"));
}

TEST_CASE("a sliding total costs about as much as each window's own") {
  const std::string sums = ".output u8 means[40]\n", mean = "sdiv w4, w5, 4\nlo r3, w4\nst means[w0], r3";
  check_twins(
      sums + over_bytes(40, "ld r3, u[w0 - 4]\nzext w4, r3\nadd w5, w5, w1\nsub w5, w5, w4\n" + mean),
      sums +
          over_bytes(
              40, "mov w5, 0\n.rept 4, k\nld r3, u[w0 - \\k]\nzext w4, r3\nadd w5, w5, w4\n.endr\n" + mean));
}

TEST_CASE("an exit that only saves time costs nothing") {
  check_twins(
      over_bytes(8, "1: bz r1, 2f\nand r3, r1, 1\nzext w4, r3\nadd w3, w3, w4\nshr r1, r1, 1\njmp 1b\n2:"),
      over_bytes(8, "popcnt w1, w1\nadd w3, w3, w1"));
  check_twins(over_bytes(60, "add w4, w4, w1\nblt w4, 7000, 1f\nmov w3, 1\njmp done\n1:"),
              over_bytes(60, "add w4, w4, w1", "gte w3, w4, 7000"));
}

TEST_CASE("a count that stops at a limit costs about as much as a count") {
  const std::string tuned = over_bytes(60, "gt w4, r1, 200\nadd w3, w3, w4", "min w3, w3, 9");
  check_twins(over_bytes(60, "ble r1, 200, 1f\nadd w3, w3, 1\nbge w3, 9, done\n1:"), tuned);
  check_twins(
      over_bytes(60,
                 "gt r3, r1, 200\nlt r6, w3, 9\nand r3, r3, r6\nbz r3, 1f\nadd w3, w3, 1\n1:\nmin w3, w3, 9"),
      tuned);
}

TEST_CASE("a linear recurrence costs about as much as its closed form") {
  check_twins(over_bytes(40, "shl w4, w3, 5\nadd w3, w3, w4\nadd w3, w3, w1"),
              over_bytes(40, "mul w3, w3, 33\nadd w3, w3, w1"));
  check_twins(over_bytes(40, "add w3, w3, w1\nblt w3, 997, 1f\nsub w3, w3, 997\n1:"),
              over_bytes(40, "add w3, w3, w1", "mod w3, w3, 997"));
  check_twins(over_bytes(40, "mulw w4, r1, r5\nadd w3, w3, w4"),
              over_bytes(40, "add w3, w3, w1", "zext w4, r5\nmul w3, w3, w4"));
}

TEST_CASE("a walk down a tree in arrays costs about as much as nested branches") {
  const std::string leaves = "\nlt w4, r3, 11\nadd w3, w3, w4";
  const std::string walk =
      "mov r3, 0\n.rept 3\nlo r6, w0\nadd r6, r6, r3\nmod r6, r6, 20\nld r6, u[r6]\nmul r7, r3, 37\ngt r6, "
      "r6, r7\n"
      "add r3, r3, r3\nadd r3, r3, 1\nadd r3, r3, r6\n.endr\nmul r3, r3, 7\nand r3, r3, 15";
  const std::string macro =
      ".macro node n\n.if \\n < 7\nlo r6, w0\nadd r6, r6, \\n\nmod r6, r6, 20\nld r6, u[r6]\nbgt r6, (\\n) * "
      "37, right\\@\n"
      "node (2 * (\\n) + 1)\njmp end\\@\nright\\@: node (2 * (\\n) + 2)\nend\\@:\n.else\nmov r3, (\\n) * 7 % "
      "16\n.endif\n.endm\n";
  check_twins(over_bytes(20, walk + leaves), macro + over_bytes(20, "node 0" + leaves));
}

TEST_CASE("a comparison after a loop costs about as much as one in each turn") {
  check_twins(over_bytes(40, "sub w4, w1, w2\nbne r1, r2, done", "slt w3, w4, 0"),
              over_bytes(40, "lt w3, r1, r2\nbne r1, r2, done"));
}

TEST_CASE("a long chain of guards is not refreshed guard by guard") {
  CHECK(Trial(over_bytes(100, "bz r1, done\nshr w2, w2, 7\nadd w3, w3, w2")).cost().total.blind_rotations <
        20);
}

TEST_CASE("a scan of many wide public keys needs no refresh for each") {
  Trial trial(
      ".input u32 key\n.output u16 value\n.reg u32 wanted, row\nld wanted, key\n1: add w0, w0, 1\nadd row, "
      "row, 2654435761\n"
      "beq row, wanted, 2f\nblt w0, 400, 1b\nmov w0, 0\n2: st value, w0");
  CHECK(trial.cost().total.blind_rotations < 20);
  for (const uint64_t key : {2654435761U * 123, 2654435761U * 123 + 1}) {
    trial.set("key", {key});
    CHECK(trial.run_clear() == trial.interpret());
  }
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

}  // namespace lutra::vm::testing
