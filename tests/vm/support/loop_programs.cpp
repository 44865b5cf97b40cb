#include "tests/vm/support/loop_programs.h"

#include <fmt/core.h>

#include <random>
#include <vector>

#include "tests/vm/support/random_program.h"

namespace lutra::vm::testing {
namespace {

/// Fills in patterns, where `%` is a register's letter, `@` one of the registers 0 to 3, `#` a small
/// constant,
/// `$` any constant, and `?` a comparison's branch.
class LoopWriter {
 public:
  LoopWriter(uint64_t seed, unsigned width) : random_(seed), width_(width) {}

  uint64_t below(uint64_t limit) { return random_() % limit; }

  std::string fill(const std::string& pattern) {
    static const std::vector<std::string> kBranches = {"beq", "bne", "blt",  "ble",
                                                       "bgt", "bge", "bslt", "bsge"};
    std::string text;
    for (const char c : pattern) {
      text += c == '%'   ? std::string(1, letter_of(width_))
              : c == '@' ? fmt::format("{}{}", letter_of(width_), below(4))
              : c == '#' ? std::to_string(1 + below(7))
              : c == '$' ? std::to_string(random_() >> (64 - width_ + below(width_)))
              : c == '?' ? kBranches[below(kBranches.size())]
                         : std::string(1, c);
    }
    return text + "\n";
  }

  std::string some_of(const std::vector<std::string>& patterns, uint64_t count) {
    std::string text;
    while (count-- > 0) text += fill(patterns[below(patterns.size())]);
    return text;
  }

  /// `body` finds u[w15] and v[w15] in registers 4 and 5, and bytes in r6 and r7. It may leave for `done`.
  std::string loop(unsigned turns, const std::string& start, const std::string& body,
                   const std::string& end = "") {
    return wide_registers(width_) +
           fill(fmt::format(
               ".input u{0} u[{1}], v[{1}]\n.input u8 a[{1}], b[{1}]\n.output u{0} out[4], bins[5]", width_,
               turns)) +
           start + fill("next: ld %4, u[w15]\nld %5, v[w15]\nld r6, a[w15]\nld r7, b[w15]") + body +
           fill(fmt::format(
               "add w15, w15, 1\nblt w15, {}, next\ndone:\n{}.rept 4, i\nst out[\\i], %\\i\n.endr", turns,
               end));
  }

 private:
  std::mt19937_64 random_;
  unsigned width_;
};

}  // namespace

std::string chain_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const std::string start = writer.fill("ld %0, u[0]\nld %1, v[0]\nld %2, u[1]\nld %3, v[1]");
  const std::string body = writer.some_of(
      {"add %0, %0, %1\nrol %8, %0, #\nxor %1, %1, %8", "carry %8, @, @\nadd @, @, %8", "saddsat @, @, %4",
       "addsat @, @, @", "ssubsat @, @, @", "subsat @, @, %5", "smax @, @, @", "min @, @, @", "ror @, @, #",
       "sub @, @, @", "xor @, @, %4", "abs @, @", "borrow %8, @, @\nsub @, @, %8",
       "and %8, @, @\nor @, @, %8", "? @, @, 1f\nadd @, @, @\n1:"},
      2 + writer.below(5));
  return writer.loop(turns, start, body);
}

std::string accumulator_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  std::vector<std::string> patterns = {
      "add %0, %0, %4",
      "? r6, r7, 1f\nadd %1, %1, %5\n1:",
      "? r6, #, 1f\nsub %0, %0, %4\njmp 2f\n1: add %0, %0, #\n? r7, 99, 2f\nadd %0, %0, %5\n2:",
      "beq r6, #, done",
      "bne r6, r7, 1f\nmov %2, %5\njmp done\n1:",
      "blt r7, 250, 1f\nmov %3, $\njmp done\n1:",
      "and r8, r6, 7\nld %8, bins[r8]\nadd %8, %8, %4\nst bins[r8], %8",
      "ld %8, bins[r7]\nsub %8, %8, 1\nst bins[r7], %8",
      "mul %8, %4, $\nadd %2, %2, %8",
      "shl %8, %4, #\nsub %8, %8, %5\nadd %2, %2, %8\nsub %3, %3, %8",
      "and %8, %4, 31\nadd %1, %1, %8\nmod %1, %1, 19\nadd %2, %2, %1\nmod %2, %2, 19",
      "and %8, %4, 15\nand %9, %5, 7\nmul %8, %8, %9\nand %9, %5, 63\n? %8, %9, 1f\nadd %3, %3, 1\n1:",
      "sar %8, %4, 5\nsar %9, %5, 5\nmul %8, %8, %9\nadd %8, %8, %9\n? %8, #, done",
      "and %8, %4, 31\naddsat %3, %3, %8",
      "and %8, %5, 7\nadd %2, %2, %8\nmin %2, %2, 40",
      "ld r8, a[0]\nlo r9, w15\nbne r8, r9, 1f\nmov %0, %4\n1:",
      "and %8, %4, 63\nand %9, %5, 63\nsub %8, %8, %9\nmul %8, %8, %8\nadd %1, %1, %8",
      "add %8, %4, %5\ndiv %9, %8, 8\nmod %8, %8, 4\nadd %0, %0, %8\nxor %1, %1, %9",
      "popcnt %8, %5\nadd %3, %3, %8",
      "and %8, %4, 63\nand %9, %5, 127\nmul %8, %8, %9\n? r6, r7, 1f\nadd %1, %1, %8\n1:",
      "mul %3, %3, #\nadd %3, %3, %5\nand %3, %3, 127",
      "add %8, %4, %5\nadd %8, %8, %0\nsar %8, %8, #\nxor %2, %2, %8"};
  if (width > 8) {
    patterns.insert(patterns.end(),
                    {"sext %8, r6\nsext %9, r7\nmul %8, %8, %9\nadd %0, %0, %8",
                     "zext %8, r6\nmul %8, %8, %8\nsub %1, %1, %8",
                     "shr r8, r6, 2\nshr r9, r7, 2\nsub r8, r8, r9\nsext %8, r8\nadd %2, %2, %8",
                     "shr r8, r6, #\nadd r8, r8, r7\nzext %8, r8\nadd %3, %3, %8",
                     "? r6, r7, 1f\nzext %8, r10\nadd %8, %8, %4\ntrunc r10, %8\n1: zext %3, r10"});
  }
  const std::string body = writer.some_of(patterns, 1 + writer.below(4));
  const std::string end = writer.some_of(
      {"", "", "shr %3, %3, 1\nmin %3, %3, $", "relu %2, %2", "slt %1, %1, #", "mod %3, %3, #"}, 2);
  return writer.loop(turns, "", body, end);
}

std::string guard_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const std::string start =
      writer.fill("ld %10, u[0]\nld %11, v[0]\nld r12, a[0]\nmov r13, 1") +
      writer.some_of({"", "and %10, %10, $", "shr %10, %10, #", "mov %1, %11", "? %10, $, done"}, 2);
  const std::vector<std::string> exits = {
      "bz %10, done",
      "bz %10, done",
      "? %10, #, done",
      "? %0, %11, done",
      "? %0, $, done",
      "? %1, %10, done",
      "lo r8, w15\n? r8, r12, done",
      "bz r6, done",
      "? r6, r7, 1f\n? %0, #, done\n1:",
      "bnz %3, done",
      "? %0, %11, 1f\nmov %0, 0\nmov %1, 0\nmov %2, 0\nmov %3, #\njmp done\n1:",
      "ne r8, r6, #\nand r13, r13, r8",
      "slt r8, %0, %11\nand r13, r13, r8",
      "gt r8, %0, $\nor r14, r14, r8"};
  const std::vector<std::string> steps = {"shr %10, %10, #",
                                          "shr %10, %10, 1",
                                          "div %10, %10, #",
                                          "sar %10, %10, 1",
                                          "sub %8, %10, 1\nand %10, %10, %8",
                                          "and %8, %10, #\nadd %2, %2, %8",
                                          "mod %8, %10, #\nxor %2, %2, %8",
                                          "and %8, %10, 1\nbz %8, 1f\nadd %2, %2, %11\n1: shl %11, %11, 1",
                                          "and %8, %10, 3\nmul %8, %8, %5\nsub %2, %2, %8",
                                          "and %8, %4, #\nadd %0, %0, %8",
                                          "and %8, %4, $\nadd %0, %0, %8",
                                          "and %8, %5, #\nsub %1, %1, %8",
                                          "add %0, %0, 1",
                                          "? r6, r7, 1f\nmov %3, 1\n1:",
                                          "? r6, 200, 1f\n? %0, #, 1f\nadd %0, %0, 1\n1:",
                                          "? r6, r7, 1f\nadd %0, %0, 1\nbge %0, #, done\n1:",
                                          "cdup %8, r13, %5\nadd %2, %2, %8",
                                          "csel %3, r14, %3, %4",
                                          "lo r8, w15\nmod r8, r8, 5\nst bins[r8], %5"};
  std::string body = writer.some_of(exits, 1 + writer.below(4) / 3);
  body = writer.below(2) == 0 ? body + writer.some_of(steps, 1 + writer.below(4))
                              : writer.some_of(steps, 1 + writer.below(4)) + body;
  return writer.loop(turns, start, body, writer.some_of({"", "cdup %1, r13, %1", "csel %0, r14, %0, #"}, 1));
}

std::string recurrence_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const uint64_t modulus =
      3 + writer.below(uint64_t{1} << (writer.below(2) == 0 ? width - 2 : width / 2 - 1));
  const std::string start =
      writer.fill(fmt::format(".equ M = {}\nld %10, u[0]\nld %11, v[0]", modulus)) +
      writer.some_of({"", "and %10, %10, 31", "and %10, %10, 15", "mod %10, %10, 21"}, 1);
  std::vector<std::string> patterns = {
      "shl %8, %0, #\nadd %0, %8, %0\nadd %0, %0, %4",
      "add %8, %0, %1\nmov %0, %1\nsub %1, %8, %5",
      "add %0, %0, %4\nadd %1, %1, %0",
      "add %2, %2, @",
      "neg @, @",
      "and @, @, 63",
      "mul %2, %2, #\nand %8, %4, #\nadd %2, %2, %8\nmod %2, %2, M",
      "mod %8, %5, M\nadd %3, %3, %8\nmod %3, %3, M",
      "add %1, %1, %3\nmod %1, %1, M",
      "mod %8, %4, M\nadd %2, %2, M\nsub %2, %2, %8\nmod %2, %2, M",
      "and %8, %4, 3\nadd %3, %3, %8\nblt %3, M, 1f\nsub %3, %3, M\n1:",
      "and %8, %4, $\nadd %3, %3, %8\n? %3, M, 1f\nsub %3, %3, M\n1:",
      "mul %8, %5, %11\nadd %0, %0, %8",
      "and %8, %4, 127\nmul %8, %11, %8\nmul %8, %8, #\nsub %1, %1, %8",
      "add %12, %12, #\neq %8, %10, %12\nmul %8, %8, %5\nadd %2, %2, %8",
      "add %13, %13, 1\neq %8, %10, %13\nneg %8, %8\nand %8, %8, %4\nor %3, %3, %8",
      "add %14, %14, $\nbne %11, %14, 1f\nxor %0, %0, %14\n1:",
      "add %14, %14, $\nbne %11, %14, 1f\nmov %1, %14\njmp done\n1:",
      "add %12, %12, 1\nbne %10, %12, 1f\nadd %0, %0, %5\n1:",
      "lo r8, w15\nmod r8, r8, 5\nst bins[r8], %0"};
  if (width > 8) {
    patterns.insert(
        patterns.end(),
        {"zext %8, r10\nzext %9, r6\nadd %8, %8, %9\nmod %8, %8, 23\ntrunc r10, %8\nzext %3, r10",
         "sext %8, r10\nshl %9, %8, 1\nadd %8, %8, %9\nadd %8, %8, %5\ntrunc r10, %8\nsext %1, r10"});
  }
  return writer.loop(turns, start, writer.some_of(patterns, 1 + writer.below(3)));
}

std::string walk_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  std::string start;
  for (const char* name : {"feature", "limit", "left", "right"}) {
    start += fmt::format(".const u8 {}[] = 0", name);
    for (int node = 1; node < 32; ++node)
      start += fmt::format(", {}", writer.below(name[1] == 'i' && name[0] == 'l' ? 256
                                                : name[0] == 'f'                 ? turns + node / 31
                                                                                 : 32));
    start += "\n";
  }
  const std::string read =
      writer.some_of({"ld r8, feature[r10]\nld r8, a[r8]\nld r9, limit[r10]\nlt r11, r8, r9",
                      "ld r8, feature[r10]\nld %8, u[r8]\nsgt r11, %8, $",
                      "ld r9, limit[r10]\nld r8, b[0]\nslte r11, r8, r9",
                      "ld r8, feature[r10]\nld r8, b[r8]\nshr r8, r8, #\nmul r9, r10, #\ngte r11, r9, r8"},
                     1);
  const std::string step =
      writer.some_of({"ld r8, left[r10]\nld r9, right[r10]\ncsel r10, r11, r8, r9",
                      "add r10, r10, r10\nadd r10, r10, r11\nadd r10, r10, 1\nand r10, r10, 31",
                      "bz r11, 1f\nld r10, left[r10]\njmp 2f\n1: ld r10, right[r10]\n2:"},
                     1);
  const std::string leaf = writer.some_of({"", "blt r10, 4, 3f", "ld r8, limit[r10]\nbgt r8, 240, done"}, 1);
  const std::string body = fmt::format("lo r10, w15\nand r10, r10, 31\n.rept {}\n{}{}{}.endr\n3:\n",
                                       1 + writer.below(6), read, step, leaf);
  return writer.loop(turns, start,
                     body + writer.some_of({"ld r8, limit[r10]\nlt %8, r8, 99\nadd %0, %0, %8",
                                            "lt %1, r10, r6", "mod r8, r10, 5\nst bins[r8], %4"},
                                           1));
}

std::string late_start_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const std::string start =
      fmt::format(".output u{} row[{}]\n.const u8 steps[] = 3, 1, 4, 1, 5, 9, 2, 6\n", width, turns) +
      writer.fill(fmt::format(".rept {}, i\nld %0, v[\\i]\nst row[\\i], %0\n.endr", turns));
  const bool falls = writer.below(3) == 0;
  const unsigned step = writer.below(4) == 0 ? 2 : 1;
  const std::string first =
      writer.some_of({"and r10, r6, 15", "and r10, r6, 14", "shr r10, r6, 5\nadd r10, r10, #",
                      "min r10, r6, 20", "and r10, r6, 7\nsub r10, r10, 3"},
                     1);
  const std::string test =
      falls ? writer.some_of({"bslt r10, 0, 8f", "and r11, r7, 3\nbsle r10, r11, 8f"}, 1)
            : writer.some_of({fmt::format("bsge r10, {}, 8f", turns), "and r11, r7, 15\nbsgt r10, r11, 8f",
                              "ld r11, a[r10]\nbz r11, 8f"},
                             1);
  const std::string body = writer.some_of(
      {"ld %8, u[r10]\nadd %0, %0, %8", "ld %8, row[r10 + 1]\nst row[r10], %8", "st row[r10], @",
       "ld %8, row[r10]\n? %8, %4, 8f", "ld %8, v[r10]\n? %8, @, 1f\nmov %1, %8\n1:",
       "ld r11, b[r10]\nbgt r11, 230, done", "ld r11, steps[r10]\nlt %8, r11, 4\nadd %2, %2, %8",
       "ld %8, u[r10]\nblt %8, $, 1f\nsub %3, %3, %8\nbgt %3, $, 8f\n1:", "ld r11, b[r10]\nassert r11",
       "ld %8, u[r10]\nst bins[r12], %8\nadd r12, r12, 1"},
      1 + writer.below(3));
  const std::string next = fmt::format("{} r10, r10, {}\n", falls ? "sub" : "add", step);
  const std::string inner = writer.below(3) == 0 ? "7:\n" + body + next + test + "jmp 7b\n"
                                                 : "7:\n" + test + body + next + "jmp 7b\n";
  return writer.loop(
      turns, start,
      "bge w15, 2, done\nmov r12, 0\n" + first + inner + writer.fill("8: lt %8, r10, #\nadd %2, %2, %8"));
}

std::string cursor_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const std::string start =
      fmt::format(".output u{} row[{}]\n.output u8 cursors[2]\n", width, turns) +
      writer.some_of({"", "mov %1, $", "mov r12, #", "mov r10, 255",
                      fmt::format(".rept {}, i\nld %8, u[\\i]\nst row[\\i], %8\n.endr", turns)},
                     2);
  const std::string body =
      writer.some_of({"ld %8, u[r10]\n? %4, %8, 1f\nlo r10, w15\n1:",
                      "blt r6, 60, 1f\nbeq r10, 255, 2f\nld %8, v[r10]\n? %5, %8, 1f\n2: lo r10, w15\n1:",
                      "ld %8, row[r10]\n? %4, %8, 1f\nlo r10, w15\nst row[#], %5\n1:",
                      ("add r11, r10, #\nmod r11, r11, 7\nld %8, v[r11]\nbgt r10, #, 2f\nadd %0, %0, %8\n"
                       "2: ? r6, r7, 1f\nlo r10, w15\n1:"),
                      "? %4, %5, 1f\nst row[r12], %4\nadd r12, r12, 1\n1:",
                      "blt r6, 100, 1f\nst row[r12], %5\nadd r12, r12, 1\n1:",
                      "bgt r7, 150, 1f\nld %8, row[w15]\nst row[r12], %8\nadd r12, r12, 1\n1:",
                      "? r6, r7, 1f\n? %4, %1, 1f\nmov %1, %4\n1:", "? r6, r7, 1f\nsmin %2, %2, %5\n1:",
                      "blt r6, 99, 1f\nsar %8, %4, 3\nmax %1, %8, %1\n1:",
                      ("shr %8, %4, 4\nadd %3, %3, %8\nblt w15, 3, 1f\nld %8, u[w15 - 3]\nshr %8, %8, 4\nsub "
                       "%3, %3, %8\n1: sdiv %8, %3, 4\nst row[w15], %8"),
                      "bslt %4, %1, 1f\n? %4, %2, 2f\nmov %2, %4\njmp 2f\n1: mov %1, %4\n2:",
                      ("bnz w15, 1f\nmov %1, %5\nmov %2, %5\n1: blt %5, %1, 1f\nble %5, %2, 2f\nmov %2, "
                       "%5\njmp 2f\n1: mov %1, %5\n2:"),
                      "beq %4, %2, 1f\nadd %0, %0, 1\nmov %2, %4\n1:",
                      "bnz r13, done\n? %4, %5, 1f\nmov r13, 1\nlo r10, w15\n1: add %3, %3, %4",
                      "bgt r6, 20, 1f\nmov r14, #\n1: st row[w15], %5\nbgt r14, 3, done",
                      "shr %8, %5, 5\nsub %3, %3, %8\nsdiv %8, %3, 2\nst row[w15], %8"},
                     1 + writer.below(2));
  const std::string exit =
      writer.some_of({"", "", "blt r7, 9, done", "ld r8, a[0]\nlo r9, w15\nble r8, r9, done"}, 1);
  return writer.loop(turns, start, exit + body, "st cursors[0], r10\nst cursors[1], r12\n");
}

std::string scan_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const bool falls = writer.below(4) == 0;
  const auto step = [&](const char* cursor, int by) {
    return fmt::format("{0} {1}, {1}, {2}\n", falls == (by < 0) ? "add" : "sub", cursor, std::abs(by));
  };
  const auto leave = [&](const char* cursor, const char* label) {
    return falls ? fmt::format("bslt {}, 0, {}\n", cursor, label)
                 : fmt::format("bsge {}, {}, {}\n", cursor, turns, label);
  };
  const auto work = [&] {
    return writer.some_of(
        {"", "add %0, %0, 1", "ld %8, u[r10]\nadd %1, %1, %8", "mov %1, #", "max %2, %2, %1",
         "add %0, %0, %1\nmov %1, 0", "ld %8, v[r10]\nst bins[r12], %8\nadd r12, r12, 1", "st bins[4], @",
         "ld r8, b[r10]\nblt r8, 9, done",
         "ld r8, b[r10]\n? r8, 99, 9f\nsub %3, %3, #\n9:", "ld r8, b[r10]\nsub r8, r8, 2\nassert r8",
         "ld %8, bins[3]\nadd %8, %8, 1\nst bins[3], %8", "shr %3, %3, 1", "sub r14, r10, r13\nmov r13, r10"},
        1 + writer.below(2));
  };
  // It leaves r9 at 1 for a letter, and otherwise at 0.
  const std::string classify = writer.some_of(
      {"ld r8, a[r10]\ngt r9, r8, 100", "ld r8, a[r10]\nand r9, r8, 1", "ld r8, a[r10]\nld r9, letters[r8]",
       "ld r8, a[r10]\nmov r9, 0\nblt r8, 3, 9f\nbgt r8, 200, 9f\nmov r9, 1\n9:",
       "ld r8, a[r10]\nlt r9, r8, r7", "ld %8, u[r10]\nsgte r9, %8, 0",
       "ld r8, a[r10]\nld r9, b[r10]\nxor r9, r9, r8\nand r9, r9, 1"},
      1);
  const auto run_of = [&](const char* branch) {
    const std::string bound = writer.below(6) == 0 ? writer.fill(".bound #") : "";
    return bound + "1: " + leave("r10", "2f") + classify + branch + " r9, 2f\n" + work() + step("r10", 1) +
           "jmp 1b\n2:\n" + work();
  };
  std::string body;
  switch (writer.below(5)) {
    case 0:
      body = fmt::format(".bound {}\n", writer.below(2) == 0 ? turns : 2) + "next: " + leave("r10", "done");
      body += run_of("bnz");
      body += run_of("bz");
      break;
    case 1:
      body = "next: " + leave("r10", "done") + classify + "bz r9, 3f\n";
      body += work() + step("r10", 1 + static_cast<int>(writer.below(3))) + "3:\n";
      body += work() + step("r10", 1);
      break;
    case 2:
      body = "next: " + leave("r10", "done") + "mov r11, r10\nld r6, a[r10]\n" + step("r11", 1) +
             "1: " + leave("r11", "2f");
      body += writer.fill("ld r8, a[r11]\n? r8, r6, 2f") + step("r11", 1) + "jmp 1b\n2:\n";
      body += work() + "mov r10, r11\n";
      break;
    case 3:
      body = fmt::format(".bound {}\n", turns) + "next: " + leave("r10", "done") + classify + "bz r9, 3f\n";
      body += run_of("bz") + step("r10", -1) + "3:\n" + step("r10", 1);
      break;
    default:
      body = "next: " + leave("r10", "done") + work();
      body += run_of("bz") + step("r10", 1);
  }
  const std::string start = writer.some_of(
      {"", "", fmt::format("and r8, r7, 7\n{} r10, r10, r8", falls ? "sub" : "add"),
       "1: " + leave("r10", "2f") + "ld r8, b[r10]\nblt r8, 99, 2f\n" + step("r10", 1) + "jmp 1b\n2:"},
      1);
  std::string letters = ".const u8 letters[] = 0";
  for (int byte = 1; byte < 256; ++byte) letters += fmt::format(", {}", writer.below(2));
  return wide_registers(width) +
         fmt::format(
             ".input u{0} u[{1}], v[{1}]\n.input u8 a[{1}], b[{1}]\n.output u{0} out[4], bins[5]\n"
             ".output u8 cursors[2]\n{2}\nld r7, b[0]\nmov r10, {3}\n",
             width, turns, letters, falls ? turns - 1 : 0) +
         start + body +
         writer.fill(
             "jmp next\ndone: st cursors[0], r10\nst cursors[1], r14\n.rept 4, i\nst out[\\i], %\\i\n.endr");
}

std::string gate_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  std::string body = writer.some_of(
      {"lt r0, r6, 99\ngte r1, r6, 99", "eq r0, r6, r7\nand r1, r7, 1", "gt r0, r6, #\nlt r1, r6, r7"}, 1);
  for (uint64_t gates = 3 + writer.below(8); gates > 0; --gates) {
    const uint64_t to = writer.below(4), x = writer.below(4), y = writer.below(4);
    body +=
        fmt::format(fmt::runtime(std::array{"and r{}, r{}, r{}\n", "or r{}, r{}, r{}\n", "xor r{}, r{}, 1\n",
                                            "bz r{1}, 1f\nbnz r{2}, 1f\nmov r{0}, 1\n1:\n"}[writer.below(4)]),
                    to, x, y);
  }
  return writer.loop(
      turns, "",
      body + writer.fill("csel %8, r2, %4, 1\ncsel %9, r3, %5, %8\nadd %10, %10, %9\nst bins[0], %10"));
}

std::string cone_program(uint64_t seed, unsigned width, unsigned turns) {
  LoopWriter writer(seed, width);
  const std::string start =
      writer.fill(width == 8 ? "ld r0, a[0]\nld r1, b[0]\nshr r1, r1, #"
                             : "ld r6, a[0]\nld r7, b[0]\nsext %0, r6\nshr r7, r7, #\nzext %1, r7");
  const std::string body = writer.some_of(
      {"mul @, @, @", "add @, @, $", "xor @, @, @", "mod @, @, $", "sdiv @, @, @", "ror @, @, @",
       "? @, @, 1f\nsub @, @, @\n1:", "smin @, @, @", "clz @, @", "add @, %0, %1"},
      2 + writer.below(4));
  return writer.loop(turns, start, body + writer.fill("add %0, %0, %1"));
}

std::string parity_program(uint64_t seed, unsigned turns) {
  LoopWriter writer(seed, 8);
  const std::string start =
      ".func u8 f(u8 x) = (x * 251 + 13) * (x * 37 + 7) * (x * 11 + 5) / 64 % 256\n"
      ".func u8 g(u8 x, u8 y) = (x * 251 + y * 97 + 13) * (x * 37 + y * 181 + 7) / 64 % 256\n"
      "ld r1, u[0]\nld r2, v[0]\n";
  const std::string index = writer.some_of(
      {"and r8, r1, 127\nand r9, r6, 128\nor r8, r8, r9\nlut r8, f, r8",
       "and r8, r1, 15\nand r9, r6, 240\nor r8, r8, r9\nlut r8, f, r8",
       "xor r8, r1, r2\nand r8, r8, 63\nand r9, r6, 192\nor r8, r8, r9\nlut r8, f, r8",
       "and r9, r6, 3\nlut r8, g, r9, r1", "and r9, r6, 192\nlut r8, g, r1, r9", "lut r8, f, r6"},
      1);
  const std::string use = writer.some_of(
      {"xor r0, r0, r8", "rol r0, r0, 1\nxor r0, r0, r8", "xor r0, r0, r8\nxor r0, r0, r7"}, 1);
  return writer.loop(turns, start, index + use);
}

}  // namespace lutra::vm::testing
