#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/vm/support/harness.h"

namespace lutra::vm::testing {
namespace {

std::string stores(unsigned count, unsigned length, unsigned width = 8, unsigned index_width = 8) {
  return fmt::format(
      ".state u{2} array[{1}]\n.input u{3} at[{0}]\n.input u{2} values[{0}]\n"
      "1: ld {5}1, at[w0]\nld {4}2, values[w0]\nst array[{5}1], {4}2\nadd w0, w0, 1\nblt w0, {0}, 1b",
      count, length, width, index_width, width == 8 ? 'r' : 'w', index_width == 8 ? 'r' : 'w');
}

std::string load(unsigned length) {
  return fmt::format(".input u16 i\n.input u8 v[{}]\n.output u8 out\nld w0, i\nld r0, v[w0]\nst out, r0",
                     length);
}

}  // namespace

TEST_CASE("secret stores are right at every size, with elements refreshed in time") {
  for (const unsigned length : {1, 17, 64, 65, 256, 257, 700}) {
    for (const unsigned width : {8, 16}) {
      INFO(length, " of width ", width);
      const Trial trial(stores(50, length, width, length > 256 ? 16 : 8), length);
      CHECK(trial.run_clear() == trial.interpret());
    }
  }
}

TEST_CASE("an array that is stored into again and again is refreshed, encrypted") {
  const Trial trial(stores(70, 65));
  Report report;
  CHECK(trial.run_encrypted(server_key(), &report) == trial.interpret());
  CHECK(report.total.blind_rotations >= 65 * 4);
}

TEST_CASE("a load from 256 secret bytes costs at most two byte instructions") {
  // The bytes are all separate leaves, and the index needs a refresh.
  Trial trial(
      ".input u8 i, x, v[256]\n.output u8 out\n.var u8 w[256]\nld r1, i\n"
      "1: ld r2, v[r0]\nst w[r0], r2\nadd r0, r0, 1\nbnz r0, 1b\nld r0, w[r1]\nst out, r0");
  trial.job.sources[0].fresh = false;
  Trial instruction(".input u8 a, b\n.output u8 out\nld r0, a\nld r1, b\ndiv r0, r0, r1\nst out, r0");
  instruction.job.sources[0].fresh = false;
  CHECK(trial.cost().total.blind_rotations == 4);
  CHECK(trial.cost().total.cmuxes <= instruction.cost().total.cmuxes);
  CHECK(trial.run_encrypted() == trial.interpret());
}

TEST_CASE("a load from the largest input expands only its index") {
  Trial trial(load(65536));
  trial.set("i", {54321});
  Plans plans(trial.job, noise());
  const Plan plan = plans.next();
  CHECK(std::ranges::count(plan.slots, Form::Selector) == 16);
  CHECK(Dependencies(plan).peak_bytes < 16 << 20);
  CHECK(trial.run_clear() == trial.interpret());
}

TEST_CASE("more secret elements than are carried one by one survive windows and snapshots") {
  const Trial trial(
      ".input u8 x\n.output u8 v[1500]\nld r0, x\n"
      "1: lo r1, w0\nadd r0, r0, r1\nst v[w0], r0\nadd w0, w0, 1\nblt w0, 1500, 1b");
  CHECK(trial.run_clear(600) == trial.interpret());
  CHECK(trial.run_clear(600, true) == trial.interpret());
}

TEST_SUITE("full") {
  TEST_CASE("500 secret stores into 256 bytes run encrypted") {
    const Trial trial(stores(500, 256));
    CHECK(trial.run_encrypted() == trial.interpret());
  }

  TEST_CASE("a load from the largest input runs encrypted") {
    Trial trial(load(65536));
    trial.set("i", {54321});
    CHECK(trial.run_encrypted() == trial.interpret());
  }
}

}  // namespace lutra::vm::testing
