#include <cstdlib>

#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

TEST_CASE("a bad access is a fault at its line, even one that an optimiser would drop") {
  vm::testing::Trial trial(assembly_of_text(R"(#include <assert.h>
    #include <stdlib.h>
    #include <string.h>
    static int *local(void) { int x = 1; return &x; }
    static const int table[2] = {1, 2};
    int f(unsigned char n) {
      int a[4] = {0}, b[2], *none = 0, *freed = malloc(4), (*nowhere)(void) = 0;
      char text[3];
      if (n == 9) return a[4];
      if (n == 10) b[n - 8] = 1;
      if (n == 11) (void)*none;
      if (n == 12) return *local();
      if (n == 13) return table[-1];
      if (n == 14) strcpy(text, "abc");
      if (n == 15) *(int *)table = 3;
      if (n == 16) return nowhere();
      assert(n != 17);
      free(freed);
      if (n == 19) return *freed;
      if (n == 20) free(freed);
      if (n == 21) abort();
      if (n == 22) __builtin_unreachable();
      return a[n];
    })"));
  for (const uint32_t line : {9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 20, 21, 22, 23})
    CHECK(fault_line(trial, line) == line);
  CHECK(fault_line(trial, 3) == 0);
  CHECK(trial.run_encrypted().fault == 0);
  trial.set("n", {12});
  CHECK(trial.run_encrypted().fault == 12);
}

TEST_CASE("a length that leaves a block's object is a fault, however long") {
  vm::testing::Trial trial(assembly_of_text(R"(#include <string.h>
    char a[8] = "abcdefg"; char f(signed char n) {
      if (n % 3 == 0) memset(a + 2, 1, n / 3);
      if (n % 3 == 1 || n == -2) memmove(a + 1, a + 2, n / 2);
      if (n % 3 == 2 || n == -4) memmove(a + 2, a + 1, n / 2);
      return a[6];
    })"));
  for (const auto& [n, line] :
       {std::pair(18, 0U), {21, 3}, {-3, 3}, {13, 0}, {16, 4}, {-2, 4}, {11, 0}, {14, 5}, {-4, 5}})
    CHECK(fault_line(trial, static_cast<uint8_t>(n)) == line);
}

TEST_CASE("other undefined behaviour takes the instruction's meaning") {
  const Program program = compile(
      "void f(int n, int out[5]) { int zero = 0;"
      "out[0] = n / 0; out[1] = n % zero; out[2] = n << 40; out[3] = -n >> 40; out[4] = n + 0x7fffffff < n; "
      "}");
  CHECK(result_of(program, {"n=7"}) == R"({"out": [-1, 7, 0, -1, 1]})");
}

TEST_CASE("a bound lets the body of any form of loop run just so often") {
  vm::testing::Trial trial(assembly_of_text(R"(#include <lutra.h>
    enum { MOST = 3 };
    int f(unsigned long n) {
      unsigned long k = 0, form = n % 8, turns = n / 8;
      if (form == 0) LUTRA_BOUND(MOST) while (k != turns) k++;
      if (form == 1) { LUTRA_BOUND(MOST); do k++; while (k != turns); }
      if (form == 2) LUTRA_BOUND(MOST) for (int j = 0; j != turns && k < 99; j++) continue;
      if (form == 3) LUTRA_BOUND(MOST) for (;;) { if (++k == turns) break; }
      if (form == 4) LUTRA_BOUND(MOST) while (k < 99) { if (++k == turns) return 1; }
      if (form == 5) for (int j = 0; j < 2; j++) LUTRA_BOUND(MOST) for (k = 0; k != turns;) k++;
      return k;
    })"));
  for (uint32_t form = 0; form < 6; ++form) {
    CHECK(fault_line(trial, 8 * 3 + form) == 0);
    CHECK(fault_line(trial, 8 * 4 + form) == 5 + form);
  }
}

TEST_CASE("a secret loop with no end in sight needs a bound") {
  const std::string collatz =
      "int f(unsigned x) {\n  int n = 0;\n  while (x != 1) x = x & 1 ? 3 * x + 1 : x / 2, n++;\n  return "
      "n;\n}";
  check_has(refusal_of(collatz), "source.c:3:3: error: only secret data can end this loop");
  CHECK(result_of(compile(collatz, {.bound = 16}), {"x=7"}) == R"({"result": 16})");
  check_has(result_of(compile(collatz, {.bound = 15}), {"x=7"}), "fault at 3");
  check_has(refusal_of("#include <lutra.h>\nint f(int n) { LUTRA_BOUND(3); return n; }"),
            "source.c:2:16: error: no loop follows");
}

TEST_CASE("what cannot run is refused only if it is reached, with its line and its calls") {
  const Program program = compile(R"(#include <lutra.h>
    #include <math.h>
    #include <pthread.h>
    #include <stdio.h>
    extern int missing(int), absent;
    static int attempt(int which, int n) {
      if (which == 7) return exp(n);
      if (which == 8) return fopen("a", "r") != 0;
      if (which == 9) return pthread_join(0, 0);
      if (which == 10) throw n;
      if (which == 11) asm("nop");
      if (which == 12) return n * 1.5L;
      if (which == 13) return missing(n);
      if (which == 14) return absent;
      if (which == 15) return (__int128)n / which;
      return n;
    }
    int f(LUTRA_PUBLIC int which, int n) { return attempt(which, n); })",
                                  kCpp);
  CHECK(result_of(program, {"which=0", "n=2"}) == R"({"result": 2})");
  int line = 7;
  for (const char* cause :
       {"exp of a secret", "'fopen' works on files", "needs threads", "exceptions", "inline assembly",
        "long double", "'missing' is defined neither", "'absent' is defined neither", "up to 64 bits"}) {
    const std::string message =
        message_of<ProgramError>([&] { result_of(program, {fmt::format("which={}", line), "n=2"}); });
    check_has(message, fmt::format("source.cpp:{}:", line++));
    check_has(message, cause);
    check_has(message, "source.cpp:18:");
  }
}

TEST_CASE("bad source gets clang's diagnostics, and one past a limit a plain refusal") {
  check_has(refusal_of("int f(int x) {\n  return x + y;\n}"),
            "source.c:2:14: error: use of undeclared identifier 'y'");
  check_has(refusal_of(""), "there is no function to run");
  check_has(refusal_of(std::string("\xff\xfei\0n\0t\0", 8)), "save it as UTF-8");
  check_has(refusal_of(std::string(5 << 20, ' ')), "at most 4 MiB");
  check_has(refusal_of("\nint big[1 << 28];\nint f(int i) { return big[i]; }"),
            "source.c:2:1: error: with 'big', the program's data passes the limit");
  check_has(refusal_of("int f(int a[1 << 28]) { return 0; }"), "larger than the limit");
  check_has(refusal_of("void *malloc(unsigned long);\nint f(int n) { return *(char *)malloc(n); }"),
            "source.c:2:");
  check_has(refusal_of("int f(int n) { return " + std::string(300'000, '!') + "n; }"), "too deeply nested");
  check_has(message_of<FileError>([] { Program::load("missing.c"); }), "missing.c");

  std::string warnings;
  compile("int f(int x) { if (x = 2) return 1; return 0; }",
          {.warn = [&](const std::string& text) { warnings += text; }});
  check_has(warnings, "source.c:1:22: warning:");
}

TEST_CASE("a compiler that is ended is said to be so, and the program is not blamed") {
  const Scratch scratch;
  for (const auto& [command, cause] : {std::pair{"kill -KILL $$", "killed from outside"},
                                       {"kill -BUS $$", "Bus error"},
                                       {"kill -XCPU $$", "limit of 30 s"},
                                       {"exit 3", "out of memory"}}) {
    const std::string path = scratch.write("lutra-cc", fmt::format("#!/bin/sh\nulimit -c 0\n{}\n", command));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    ::setenv("LUTRA_CC", path.c_str(), 1);
    check_has(refusal_of("int f(void) { return 0; }"), cause);
    ::unsetenv("LUTRA_CC");
  }
}

TEST_CASE("with no compiler, compiling names the packages") {
  ::setenv("LUTRA_CC", "/nonexistent/lutra-cc", 1);
  check_has(refusal_of("int f(void) { return 0; }"), "clang-19");
  ::unsetenv("LUTRA_CC");
}

}  // namespace
}  // namespace lutra::test
