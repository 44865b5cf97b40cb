#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lutra/error.h"
#include "tests/vm/support/harness.h"
#include "vm/interpreter.h"
#include "vm/trace/check.h"

namespace lutra::vm::testing {
namespace {

/// After these, `r0` and `i` hold the secret byte x.
const std::string kPrologue =
    ".input u8 x\n.output u32 out\n.reg u64 p, q, i\n.reg u32 value\nld r0, x\nzext i, r0\n";
constexpr uint32_t kFirstLine = 7;

/// The output, or the line of the fault counted from the body's first, negated. Plans and the interpreter
/// must agree.
int64_t outcome_for(const std::string& body, uint64_t x) {
  INFO(body, "\nx = ", x);
  Trial trial(kPrologue + body + "\nst out, value");
  trial.set("x", {x});
  const Outcome outcome = trial.interpret();
  CHECK(trial.run_clear() == outcome);
  CHECK(trial.run_clear(1, true) == outcome);
  return outcome.fault != 0 ? -int64_t{outcome.fault - kFirstLine + 1}
                            : static_cast<int64_t>(outcome.outputs[0][0]);
}

std::string refusal_for(const std::string& body, const Memory& given = {}) {
  const Trial trial(kPrologue + body);
  try {
    check_record(trial.object, given, isa::kDefaultMaxSteps);
  } catch (const ProgramError& error) {
    return error.what();
  }
  return "accepted";
}

bool mentions(const std::string& message, const std::string& words) {
  return message.find(words) != std::string::npos;
}

}  // namespace

TEST_CASE("an access outside its object faults at its line, however far it strays") {
  const std::string body =
      ".const u32 a[] = 5, 6, 7\n.const u32 b[] = 8\nshl i, i, 2\nload value, address(a), i";
  CHECK(outcome_for(body, 2) == 7);
  CHECK(outcome_for(body, 3) == -4);
  const std::string far =
      ".const u32 a[] = 5\n.const u32 b[] = 8\nshl i, i, 32\nadvance p, address(a), i\nload value, p";
  CHECK(outcome_for(far, 0) == 5);
  CHECK(outcome_for(far, 1) == -5);
}

TEST_CASE("an address may leave its object and come back") {
  const std::string body = ".const u32 a[] = 5, 6\nadvance p, address(a), -4\nshl i, i, 2\nload value, p, i";
  CHECK(outcome_for(body, 0) == -4);
  CHECK(outcome_for(body, 2) == 6);
}

TEST_CASE("null, dangling and read-only addresses fault") {
  CHECK(outcome_for("alloc q, 4\ncsel p, r0, q, 0\nload value, p", 0) == -3);
  CHECK(outcome_for("alloc q, 4\ncsel p, r0, q, 0\nload value, p", 1) == 0);
  const std::string freed = "alloc p, 4\nbz r0, 1f\nfree p\n1: load value, p";
  CHECK(outcome_for(freed, 0) == 0);
  CHECK(outcome_for(freed, 1) == -4);
  CHECK(outcome_for("alloc p, 4\nfree p\nfree p", 0) == -3);
  CHECK(outcome_for("jmp 1f\nf: alloca p, 4\nret\n1: call f\ncall f\nload value, p", 0) == -6);
  CHECK(outcome_for(".const u32 a = 1\nstore value, address(a)", 0) == -2);
}

TEST_CASE("dealloca ends only an alloca, and allocsize measures only an alloc") {
  const std::string ended = "alloca q, 4\ncdup p, r0, q\ndealloca p\nload value, q";
  CHECK(outcome_for(ended, 0) == 0);
  CHECK(outcome_for(ended, 1) == -4);
  CHECK(outcome_for("alloc p, 4\ndealloca p\nload value, p", 0) == 0);
  CHECK(outcome_for("1: alloca p, 1 << 20\ndealloca p\nadd r1, r1, 1\nblt r1, 99, 1b", 0) == 0);
  const std::string measured = "alloc p, 5\nalloca q, 7\ncsel p, r0, p, q\nallocsize p, p\ntrunc value, p";
  CHECK(outcome_for(measured, 0) == 0);
  CHECK(outcome_for(measured, 1) == 5);
}

TEST_CASE("bytes are little-endian at any width and alignment") {
  const std::string body =
      "alloc p, 12\nmov q, 0x0807060504030201\nstore q, p, 1\nand i, i, 3\nload value, p, i";
  CHECK(outcome_for(body, 0) == 0x03020100);
  CHECK(outcome_for(body, 3) == 0x06050403);
}

TEST_CASE("a store through a secret pointer leaves other objects public") {
  const std::string body =
      ".var u32 a, counter, b, slot[2]\ncsel p, r0, address(a), address(b)\nstore p, address(slot)\n"
      "1: load q, address(slot)\nstore value, q\nld value, counter\nadd value, value, 1\nst counter, value\n"
      "blt value, 5, 1b\nld value, a";
  CHECK(outcome_for(body, 1) == 4);
  CHECK(outcome_for(body, 0) == 0);
}

TEST_CASE("a recursion keeps its saved registers, and its ranges end it") {
  const std::string body =
      ".reg u64 mine\nand i, i, 7\ncall f\njmp 2f\nf: save mine, mine\nmov mine, i\nbz i, 1f\nsub i, i, "
      "1\ncall f\n"
      "add q, q, mine\n1: ret\n2: trunc value, q";
  CHECK(outcome_for(body, 6) == 21);
}

TEST_CASE("a bound before a routine limits its recursion") {
  const std::string body =
      "call f\njmp 2f\n.bound 2\nf: bz r0, 1f\nshr r0, r0, 1\nadd value, value, 1\ncall f\n1: ret\n2:";
  CHECK(outcome_for(body, 3) == 2);
  CHECK(outcome_for(body, 4) == -7);
}

TEST_CASE("the default bound holds only for loops and recursions with no end in sight") {
  for (const char* body :
       {"1: bz r0, 2f\nmul r0, r0, 6\nxor r0, r0, r9\nmod r0, r0, r1\nadd value, value, 1\njmp 1b\n2:",
        "call 1f\njmp 3f\n1: bz r0, 2f\nrol r0, r0, 1\nand r0, r0, r1\nadd value, value, 1\ncall 1b\n2: "
        "ret\n3:"}) {
    Trial trial(kPrologue + ".default_bound 3\n.input u8 y\nld r1, y\n4: add r2, r2, 1\nblt r2, 9, 4b\n" +
                body + "\nst out, value");
    unsigned faults = 0;
    for (uint64_t x = 0; x < 40; ++x) {
      trial.set("x", {x});
      trial.set("y", {48});
      const Memory inputs = {{x}, {}, {48}};
      Interpreter interpreter(trial.object, inputs,
                              check_record(trial.object, inputs, isa::kDefaultMaxSteps));
      interpreter.run();
      const Outcome outcome = trial.run_clear();
      CHECK(outcome.fault == (interpreter.fault() ? interpreter.fault()->line : 0));
      if (outcome.fault == 0) CHECK(outcome.outputs[0] == interpreter.memory()[1]);
      faults += outcome.fault != 0;
    }
    CHECK(faults < 40);
  }
}

TEST_CASE("what cannot run is refused, with the calls that led there") {
  const std::string message = refusal_for("call f\nhalt\nf: bz r0, 1f\nrefuse \"no files here\"\n1: ret");
  CHECK(message.starts_with("trial.lasm:10:"));
  CHECK(mentions(message, "no files here"));
  CHECK(mentions(message, "trial.lasm:7:1: note: called from here"));
  CHECK(refusal_for("ble i, 255, 1f\nrefuse \"never reached\"\n1:") == "accepted");
  CHECK(mentions(refusal_for("alloc p, i"), "size of this allocation is secret"));
  CHECK(mentions(refusal_for("1: alloc p, 1 << 20\nadd r1, r1, 1\nblt r1, 64, 1b"), "64 MiB"));
  CHECK(mentions(refusal_for("libm p, \"exp\", i"), "exp of a secret"));
  CHECK(outcome_for("mov value, 0x40000000\nlibm value, \"pow\", value, value", 0) == 0x40800000);
}

TEST_CASE("an .inout that is not given may be moved, but not read before it is written") {
  const std::string declared = ".inout u32 total[2]\n";
  const std::string words = "total is read here before it is written";
  CHECK(mentions(refusal_for(declared + "load value, address(total)"), words));
  CHECK(mentions(refusal_for(declared + "ld value, total[0]\nadd value, value, 1"), words));
  CHECK(mentions(refusal_for(declared + "st total[0], 1\nld value, total[r0]"), words));
  CHECK(mentions(refusal_for(declared + "alloc p, 4\nld value, total[1]\nstore value, p\nload r1, p, 3"),
                 words));
  CHECK(refusal_for(
            declared +
            "st total[1], 1\nload value, address(total), 4\npeek value, address(total)\nneg value, value") ==
        "accepted");
  CHECK(refusal_for(declared + "load value, address(total)", {{}, {}, {1, 2}}) == "accepted");
}

}  // namespace lutra::vm::testing
