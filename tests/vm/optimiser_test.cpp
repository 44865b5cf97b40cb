#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {
namespace {

/// `body` runs for each r1 = u[r0] and r2 = v[r0]; it leaves its results in r3 and w3.
std::string loop(unsigned length, const std::string& body) {
  return fmt::format(
      ".input u8 u[{0}], v[{0}]\n.output u8 byte\n.output u16 word\n.func u8 f(u8 x) = (x * x * x * 37 % 257 "
      "+ x) & 255\n"
      "next: ld r1, u[w0]\nld r2, v[w0]\n{1}\nadd w0, w0, 1\nblt w0, {0}, next\nst byte, r3\nst word, w3",
      length, body);
}

/// Having checked the plan.
Work work_of(const std::string& source, bool fresh = true, bool optimise = true) {
  INFO(source);
  Trial trial(source);
  trial.job.sources[0].fresh = fresh;
  trial.job.optimise = optimise;
  for (int round = 0; round < 2; ++round, trial.draw_inputs()) CHECK(trial.run_clear() == trial.interpret());
  return trial.cost().total;
}

double price_of(const std::string& source, bool checked = true) {
  const Work work = checked ? work_of(source) : Trial(source).cost().total;
  return static_cast<double>(500 * work.blind_rotations + work.cmuxes);
}

}  // namespace

TEST_CASE("fresh inputs, outputs and wiring take no blind rotation, even without the optimiser") {
  for (const bool optimise : {false, true}) {
    CHECK(work_of(loop(1, "rol r1, r1, 3\nand r2, r2, 0x7e\nnot r2, r2\nmul r3, r1, r2"), true, optimise)
              .blind_rotations == 0);
    const Work moves = work_of(loop(1, "pack w3, r1, r2\nhi r3, w3"), false, optimise);
    CHECK(moves.blind_rotations + moves.cmuxes == 0);
  }
}

TEST_CASE("a value is refreshed once, and only if it is computed on") {
  CHECK(work_of(loop(1, "lut r3, f, r1\nmulw w3, r1, r1"), false).blind_rotations == 4);
  CHECK(work_of(loop(1, "and r4, r1, 1\ncsel r3, r4, r2, r1"), false).blind_rotations == 1);
}

TEST_CASE("work is charged to the line that computes a value, not to the one that needs it") {
  const Report report = Trial(loop(3, "add r3, r3, r1\nmulw w3, r2, r2")).cost();
  CHECK(report.lines.at(7).cmuxes + report.lines.at(8).cmuxes == report.total.cmuxes);
  CHECK(report.lines.at(7).cmuxes > 0);
}

TEST_CASE("a product is charged to its own line, not to the addition that takes it over") {
  const Report report = Trial(loop(3, "mulw w1, r1, r2\nadd w3, w3, w1")).cost();
  CHECK(report.lines.at(7).cmuxes == report.total.cmuxes);
  CHECK(report.lines.at(7).blind_rotations == report.total.blind_rotations);
}

TEST_CASE("public values cost nothing") {
  const Work work = work_of(loop(50, "add r3, r3, 7\nmul w3, w0, w0"));
  CHECK(work.blind_rotations + work.cmuxes == 0);
}

TEST_CASE("sums are turned, and only their carries refreshed") {
  CHECK(work_of(loop(12, "xor r1, r1, r2\npopcnt r1, r1\nadd r3, r3, r1")).blind_rotations == 0);
  CHECK(work_of(loop(6, "mulw w1, r1, r2\nadd w3, w3, w1")).blind_rotations <= 10);
}

TEST_CASE("chains of comparisons refresh conditions, not operands") {
  CHECK(work_of(loop(4, "min r3, r3, r1\nmax r3, r3, r2")).blind_rotations < 8);
}

TEST_CASE("among other records, lone bits share refreshes however many threads there are") {
  Trial trial(".include \"" LUTRA_SOURCE_DIR "/programs/bubble_sort.lasm\"");
  trial.job.threads = 1;
  const uint64_t shared = trial.cost().total.blind_rotations;
  trial.job.threads = 16;
  CHECK(trial.cost().total.blind_rotations > shared);
  trial.job.for_throughput = true;
  CHECK(trial.cost().total.blind_rotations == shared);
}

TEST_CASE("a running maximum becomes a tree, whose refreshes do not wait for each other") {
  const Trial trial(loop(32, "ble r1, r3, 1f\nmov r3, r1\n1:"));
  CHECK(Dependencies(Plans(trial.job, noise()).next()).refreshes.size() <= 2 + 8);
}

TEST_CASE("one algorithm costs about the same with branches, with csel and with max") {
  const double by_max = price_of(loop(12, "max r3, r3, r1"));
  CHECK(price_of(loop(12, "gt r4, r1, r3\ncsel r3, r4, r1, r3")) == doctest::Approx(by_max).epsilon(0.1));
  CHECK(price_of(loop(12, "ble r1, r3, 1f\nmov r3, r1\n1:")) == doctest::Approx(by_max).epsilon(0.1));
  const double by_sum = price_of(loop(20, "lt r4, r1, r2\nadd r3, r3, r4"));
  CHECK(price_of(loop(20, "bge r1, r2, 1f\nadd r3, r3, 1\n1:")) <= 1.1 * by_sum);
}

TEST_CASE("ten times a loop's length is at most twelve times the work") {
  for (const char* body :
       {"max r3, r3, r1", "add r3, r3, r1\nlut r3, f, r3", "mulw w1, r1, r2\nadd w3, w3, w1",
        "bne r1, 7, 1f\nmov r3, r2\n1:", "add r3, r3, r1\nrol r3, r3, 3\nxor r3, r3, r2"}) {
    INFO(std::string(body));
    CHECK(price_of(loop(1500, body), false) <= 12 * price_of(loop(150, body), false));
  }
}

TEST_CASE("the XOR of many tables is added up, and refreshed once") {
  const std::string hash = loop(24, "lut r1, f, r1\nxor r3, r3, r1");
  CHECK(work_of(hash).blind_rotations == 8);
  CHECK(work_of(hash).cmuxes < 24 * 32);
  const Trial trial(hash);
  CHECK(trial.run_encrypted() == trial.interpret());
  CHECK(work_of(loop(200, "lut r1, f, r1\nxor r3, r3, r1")).blind_rotations < 100);
}

}  // namespace lutra::vm::testing
