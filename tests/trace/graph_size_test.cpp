#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/vm/support/harness.h"
#include "vm/plan/clear.h"
#include "vm/trace/tracer.h"

namespace lutra::vm::testing {
namespace {

/// The nodes of a whole program, in one window.
size_t nodes_of(const std::string& source) {
  const Trial trial(source);
  Tracer tracer(trial.job);
  while (!tracer.finished()) tracer.step();
  Layout layout;
  return tracer.finish(layout).graph.nodes().size();
}

}  // namespace

TEST_CASE("early exits select each cell once") {
  const auto copy = [](unsigned length) {
    return fmt::format(
        ".input u8 a[{0}]\n.output u8 b[{0}]\n1: ld r0, a[w0]\nbgt r0, 200, 2f\nst b[w0], r0\nadd w0, w0, "
        "1\nblt w0, {0}, 1b\n2:",
        length);
  };
  CHECK(nodes_of(copy(2000)) < 6 * 2000);
  Trial trial(copy(40));
  for (const size_t stop : {0, 1, 17, 39, 40}) {
    isa::Elements text(41, 77);
    text[stop] = 201;
    text.pop_back();
    trial.set("a", text);
    CHECK(trial.run_clear() == trial.interpret());
    CHECK(trial.run_clear(10, true) == trial.interpret());
  }
}

TEST_CASE("masks, saturations and comparisons that cannot act leave no node") {
  const std::string start = ".input u8 x, y\n.output u16 out\nld r0, x\nld r1, y\nzext w0, r0\nzext w1, r1\n";
  CHECK(nodes_of(start +
                 "addsat w0, w0, w1\nand w0, w0, 0x1ff\nbgt w0, 510, 1f\nmin w0, w0, 600\nst out, w0\n1:") ==
        nodes_of(start + "add w0, w0, w1\nst out, w0"));
}

TEST_CASE("a secret index touches only the elements that it can reach") {
  const std::string start = ".input u8 x\n.var u8 v[200]\nld r0, x\n";
  const std::string needs_public = "1: ld r1, v[2]\nrol r1, r1, 1\nbnz r1, 1b";
  CHECK_NOTHROW(Trial(start + "and r0, r0, 0x81\nst v[r0], 7\n" + needs_public).cost());
  CHECK_NOTHROW(Trial(start + "blt r0, 3, 2f\nst v[r0], 7\n2:\n" + needs_public).cost());
  CHECK_THROWS(Trial(start + "blt r0, 2, 2f\nst v[r0], 7\n2:\n" + needs_public).cost());
}

TEST_CASE("dead registers are not carried between windows") {
  const Trial trial(
      ".input u8 x\n.output u8 out\nld r0, x\n.rept 8, n\nadd r1\\n, r0, \\n + 1\n.endr\nnop\nst out, r13");
  Tracer tracer(trial.job);
  while (trial.object.code[tracer.current().next].op != isa::Op::Nop) tracer.step();
  CHECK(tracer.cut().live.size() == 1);
}

TEST_CASE("a faulted result holds zeros in place of its outputs") {
  Trial trial(".input u8 x\n.output u16 small\n.state u8 large[300]\nld r0, x\nst small, 999\nassert r0");
  for (const uint64_t x : {0, 1}) {
    trial.set("x", {x});
    Plans plans(trial.job, noise());
    const Plan plan = plans.next();
    const std::vector<uint8_t> bytes = ClearExecutor({trial.input_bytes()}).run(plan, plans.layout().bytes);
    for (const Placement& placement : plans.layout().placements) {
      const auto first = bytes.begin() + placement.byte;
      CHECK(std::all_of(first, first + placement.count, [](uint8_t byte) { return byte == 0; }) == (x == 0));
    }
  }
}

}  // namespace lutra::vm::testing
