#include <doctest/doctest.h>
#include <fmt/core.h>

#include "lutra/error.h"
#include "tests/vm/support/harness.h"
#include "vm/interpreter.h"
#include "vm/trace/check.h"
#include "vm/trace/secrecy.h"

namespace lutra::vm::testing {
namespace {

const std::string kSecrets = ".input u8 x, v[8]\n.output u8 out\nld r0, x\n";

uint64_t steps_of(const std::string& body, uint64_t max_steps = isa::kDefaultMaxSteps) {
  const Trial trial(kSecrets + body);
  return check(trial.object, trial.job.publics, max_steps);
}

std::string refusal_of(const std::string& body, uint64_t max_steps = isa::kDefaultMaxSteps) {
  try {
    steps_of(body, max_steps);
  } catch (const ProgramError& error) {
    return error.what();
  }
  return "accepted";
}

void check_refusal(const std::string& body, unsigned line, const std::string& words) {
  const std::string message = refusal_of(body);
  INFO(body, "\n", message);
  CHECK(message.starts_with(fmt::format("trial.lasm:{}:", line)));
  CHECK(message.find(words) != std::string::npos);
}

void check_all_bytes(const std::string& body) {
  INFO(body);
  Trial trial(kSecrets + body);
  for (uint16_t x = 0; x < 256; x += 1 + x / 16) {
    trial.draw_inputs();
    trial.set("x", {x});
    REQUIRE(trial.run_clear() == trial.interpret());
  }
}

}  // namespace

TEST_CASE("work grows with the instructions, not with the paths") {
  CHECK(steps_of(".rept 60\nbz r0, 1f\nadd r1, r1, 1\n1: shr r0, r0, 1\n.endr") == 1 + 60 * 3);
  CHECK(steps_of("1: ld r1, v[r2]\nbeq r1, r0, 2f\nadd r2, r2, 1\nblt r2, 8, 1b\n2: st out, r2") ==
        1 + 8 * 4 + 1);
}

TEST_CASE("a counter stays public in a loop with secret exits and continues") {
  const std::string turn = "head: add r2, r2, 1\nbgt r2, 8, end\nld r1, v[r2 - 1]\n";
  check_all_bytes(turn + "blt r1, r0, head\nbeq r1, 255, end\nadd r3, r3, r2\njmp head\nend: st out, r3");
  // The rare case is placed after the loop, and then before it.
  check_all_bytes(turn +
                  "blt r1, r0, rare\nback: add r3, r3, 1\njmp head\nend: st out, r3\nhalt\nrare: add r3, r3, "
                  "9\njmp back");
  check_all_bytes("jmp head\nrare: add r3, r3, 9\njmp back\n" + turn +
                  "blt r1, r0, rare\nback: add r3, r3, 1\njmp head\nend: st out, r3");
}

TEST_CASE("a bound counts exactly, even where secrets decide the count so far") {
  check_all_bytes(".bound 3\n1: shr r0, r0, 1\nbnz r0, 1b\nst out, 7");
  check_all_bytes(
      "mov r5, r0\ncall f\nshr r0, r5, 2\ncall f\nst out, r1\nhalt\n"
      "f: jmp 2f\n.bound 7\n1: shr r0, r0, 1\nadd r1, r1, 1\n2: bnz r0, 1b\nret");
}

TEST_CASE("recursion with a public way out may branch on secrets") {
  check_all_bytes(
      "mov r1, 9\ncall f\nst out, r2\nhalt\n"
      "f: bz r1, 1f\nbz r0, 1f\nsub r1, r1, 1\nshr r0, r0, 1\ncall f\nadd r2, r2, 3\n1: ret");
}

TEST_CASE("the first fault is the one reported") {
  check_all_bytes(
      "and r1, r0, 1\nassert r1\nand r1, r0, 2\nbz r1, 1f\nassert r9\n1: and r1, r0, 4\nassert r1");
}

TEST_CASE("a loop that only secrets can end is refused with its line") {
  const std::string words = "only secret data can end this loop";
  check_refusal("1: mul r0, r0, 3\nbnz r0, 1b", 4, words);
  check_refusal("nop\n1: bz r0, 2f\nrol r0, r0, 1\nadd w0, w0, 1\njmp 1b\n2:", 5, words);
  check_refusal("1: mov r1, 0\n2: add r1, r1, 1\nblt r1, 3, 2b\nrol r0, r0, 1\nbnz r0, 1b", 4, words);
  check_refusal("1: nop\n2: rol r0, r0, 1\nbnz r0, 2b\nadd r1, r1, 1\nblt r1, 3, 1b", 5, words);
  check_refusal("1: call f\nbnz r0, 1b\nhalt\nf: rol r0, r0, 1\nret", 4, words);
  // A branch on a counter that never leaves the loop is no way out of it, however wide the counter.
  check_refusal("1: add r1, r1, 1\nblt r1, 100, 2f\nnop\n2: rol r0, r0, 1\nbnz r0, 1b", 4, words);
  check_refusal(".reg u64 n\n1: add n, n, 1\nblt n, 100, 2f\nld r1, v[r2]\n2: rol r0, r0, 1\nbnz r0, 1b", 5,
                words);
}

TEST_CASE("a loop that its ranges end needs no bound") {
  check_all_bytes("1: add r1, r1, 1\nshr r0, r0, 1\nbnz r0, 1b\nst out, r1");
  check_all_bytes("1: bz r0, 2f\nsub r1, r0, 1\nand r0, r0, r1\nadd r2, r2, 1\njmp 1b\n2: st out, r2");
  check_all_bytes("and r0, r0, 15\n1: bge r1, r0, 2f\nadd r1, r1, 1\nadd r2, r2, r1\njmp 1b\n2: st out, r2");
  CHECK(steps_of("1: bz r0, 2f\nsub r0, r0, 1\njmp 1b\n2:") == 1 + 255 * 3 + 1);
}

TEST_CASE("ranges may end a loop at 4,096 turns, and no later") {
  const auto up_to = [](unsigned most) {
    return fmt::format(
        ".input u32 n\n.reg u32 i, last\nld last, n\nmin last, last, {}\n1: bge i, last, 2f\nadd i, i, "
        "1\njmp 1b\n2:",
        most);
  };
  CHECK(refusal_of(up_to(4096)) == "accepted");
  check_refusal(up_to(4097), 8, "only secret data can end this loop");
  check_refusal(".input u16 n\nld w1, n\n1: bge w0, w1, 2f\nld r1, v[w0]\nadd w0, w0, 1\njmp 1b\n2:", 6,
                "only secret");
}

TEST_CASE("a public way out lets a secret loop turn any number of times") {
  const std::string data = ".input u8 long[9000]\n.reg u32 i\n1: ld r1, long[i]\nadd i, i, 1\n";
  CHECK(refusal_of(data + "beq r1, r0, 2f\nblt i, 9000, 1b\n2:") == "accepted");
  CHECK(refusal_of(data + "bnz r1, 1b") == "accepted");
  CHECK(refusal_of("1: rol r0, r0, 1\nadd w0, w0, 1\nblt w0, 9000, 2f\nmov r0, 0\n2: bnz r0, 1b") ==
        "accepted");
}

TEST_CASE("a loop whose bound cannot end it is not told to add one") {
  const std::string message = refusal_of(
      "ld r1, v[0]\njmp 3f\n.bound 1\n1: mul r0, r0, r1\n.bound 2\n2: add r0, r0, r1\n3: mul r0, r0, r0\n"
      "bsle r0, r1, 1b\nmul r0, r0, r1\nbeq r0, r1, 2b");
  CHECK(message.find("overlaps another loop") != std::string::npos);
  CHECK(message.find(".bound K") == std::string::npos);
}

TEST_CASE("backward jumps that make no loop are accepted, however many") {
  CHECK(steps_of(".rept 3000\ncall f\n.endr\nhalt\n1: ret\nf: jmp 1b") == 1 + 3000 * 3 + 1);
}

TEST_CASE("recursion and long runs are refused by their limits") {
  check_refusal("f: bz r0, 1f\nrol r0, r0, 1\ncall f\ncall f\n1: ret", 6,
                "only secret data can end this recursion");
  check_refusal("f: call f", 4, "256");
  check_refusal("1: jmp 1b", 4, "--max-steps");
  CHECK(steps_of("1: add r1, r1, 1\nbnz r1, 1b", 513) == 513);
  CHECK(refusal_of("1: add r1, r1, 1\nbnz r1, 1b", 512).find("limit of 512") != std::string::npos);
}

TEST_CASE("a secret store makes an element secret again after a public one") {
  const std::string stores = ".var u8 m[300]\nzext w0, r0\nst m[w0], 1\nst m[7], 0\n";
  const std::string loop = "1: ld r1, m[7]\nbnz r1, 1b";
  CHECK(refusal_of(stores + loop) == "accepted");
  check_refusal(stores + "st m[w0], 1\n" + loop, 9, "only secret data");
}

TEST_CASE("the debugger is told what a run would hold as secret") {
  Trial trial(kSecrets + "mov r1, 5\nmov r2, 5\nbz r0, 1f\nmov r1, 6\nmov r2, 5\n1: st out, r1\nnop");
  const auto byte = [](uint16_t number) { return isa::Operand{isa::Operand::Kind::Register, 8, number}; };
  for (const uint16_t x : {0, 1}) {
    Interpreter interpreter(trial.object, {{x}, {}, {}});
    Secrecy secrecy(trial.object, trial.job.publics);
    while (!interpreter.ended()) {
      CHECK(secrecy.is_secret(byte(0)) == (interpreter.position() > 0));
      CHECK(secrecy.is_secret(byte(1)) == (interpreter.position() >= 6));
      CHECK_FALSE(secrecy.is_secret(byte(2)));
      CHECK(secrecy.is_secret(2, 0) == (interpreter.position() >= 7));
      secrecy.step(interpreter, interpreter.step());
    }
  }
}

TEST_CASE("secrecy follows the interpreter through a loop that starts at a secret place") {
  const Trial trial(
      ".input u8 first, u[8]\nld r0, first\n1: bge r0, 8, 2f\nld r1, u[r0]\nadd r0, r0, 1\njmp 1b\n2: mov "
      "r1, 7\nnop");
  for (const uint64_t first : {0, 3, 7, 200}) {
    Interpreter interpreter(trial.object, {{first}, {}});
    Secrecy secrecy(trial.object, trial.job.publics);
    while (!interpreter.ended()) {
      const uint32_t position = interpreter.position();
      if (position == 3) CHECK_FALSE(secrecy.is_secret({isa::Operand::Kind::Register, 8, 0}));
      if (position == 3 || position == 6)
        CHECK(secrecy.is_secret({isa::Operand::Kind::Register, 8, 1}) == (position == 3));
      secrecy.step(interpreter, interpreter.step());
    }
  }
}

}  // namespace lutra::vm::testing
