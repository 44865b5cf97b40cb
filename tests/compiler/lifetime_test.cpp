// In these programs the input n chooses a case: the one whose access is on line n.

#include "lutra/debugger.h"
#include "tests/compiler/support.h"

namespace lutra::test {
namespace {

TEST_CASE("a pointer to a local dangles once its block has ended") {
  vm::testing::Trial trial(assembly_of_text(R"(static int *kept;
    static void keep(int *p) { kept = p; }
    static int *same(int *p) { return p; }
    static int inner(int n) { int *p; { int x = n; p = &x; } return *p; }
    int f(unsigned char n) {
      int *p = 0, sum = 0, two = 2;
      if (n == 7) { { int x = 1; p = &x; } return *p; }
      if (n == 8) { { int a[3] = {0}; keep(a + 1); } *kept = 1; }
      if (n == 9) { { int x = 1; p = same(&x); } return *p; }
      if (n == 10) for (int k = 0; k < 2; k++) { int x = k, *q; if (k) sum += *q; q = &x; }
      if (n == 11) { for (;;) { int x = 1; p = &x; if (x) break; } return *p; }
      if (n == 12) { { int x = 1; p = &x; goto out; } out: return *p; }
      if (n == 13) { switch (two) { case 1:; int x; case 2: x = 1; p = &x; } return *p; }
      if (n == 14) { { again:; int x = 1; p = &x; if (++sum < 2) goto again; } return *p; }
      if (n == 15) { { p = (int[]){1, n}; } return *p; }
      if (n == 16) { { int a[two]; p = a; } return *p; }
      if (n == 17) { unsigned long bits; { int x = 1; bits = (unsigned long)&x; } return *(int *)bits; }
      if (n == 18) return *({ int x = 1; &x; });
      if (n == 19) for (int k = 0; k < 2; k++) { if (k) sum += *p; p = &(int){k}; }
      if (n == 20) { struct { int *to; } a, b; { int x = 1; a.to = &x; b = a; } return *b.to; }
      if (n == 4) return inner(n);
      for (int k = 0; k < 3; k++) { int x = k; keep(&x); if (k == n) break; sum += *kept; }
      return n == 23 ? *kept : sum;
    })"));
  for (const uint32_t line : {4, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 23})
    CHECK(fault_line(trial, line) == line);
  for (const uint32_t turns : {0, 2, 3}) CHECK(fault_line(trial, turns) == 0);
  CHECK(trial.run_encrypted() == vm::testing::Outcome{{{3}}});
  trial.set("n", {10});
  CHECK(trial.run_encrypted().fault == 10);
}

TEST_CASE("a reference to a temporary dangles after its statement, unless it prolongs it") {
  vm::testing::Trial trial(assembly_of_text(R"(#include <algorithm>
    #include <array>
    struct Adder { int &to, *from; ~Adder() { to += *from; } };
    int f(unsigned char n) {
      int sum = 0;
      if (n == 6) { const int &least = std::min(n + 1, 9); return least; }
      if (n == 7) { const int *first = std::array{1, 2}.data(); return *first; }
      if (n == 8) { auto get = [&] { int x = n; return [&x] { return x; }; }(); return get(); }
      if (n == 9) { Adder late{sum, 0}; { int x = 1; late.from = &x; } return *late.from; }
      for (int k = 0; k < 3; k++) {
        const int &longer = k + 1;
        int x = longer;
        Adder adder{sum, &x};
        if (k == n) break;
        x += k == 1 ? Adder{sum, &x}.from[0] : std::max(k, 1);
      }
      return sum;
    })",
                                            "source.cpp"));
  for (const uint32_t line : {6, 7, 8, 9}) CHECK(fault_line(trial, line) == line);
  CHECK(fault_line(trial, 2) == 0);
  CHECK(trial.interpret() == vm::testing::Outcome{{{13}}});
}

TEST_CASE("a compound literal lasts through the whole statement that it heads") {
  const Program program = compile(R"(int f(void) {
      int *p, sum = 0, k = 0;
      for (p = &(int){0}; *p < 3; p = &(int){*p + 1}) sum += *p;
      for (p = 0; sum += p ? *p : 0, p = &(int){k}, k < 3;) k++;
      while (p = &(int){k}, k-- > 0 && *p) sum += *p;
      if ((p = (int[]){1, 2})[0]) sum += p[1]; else sum += p[0];
      switch (*(p = &(int){2})) { case 1: break; case 2: sum += *p; }
      { p = k ? (int[]){1} : (int[]){2}; { int z = 1; sum += z; } for (int j = 0; j < 2; j++) sum += *p; }
      return sum;
    })");
  CHECK(result_of(program, {}) == R"({"result": 19})");
}

TEST_CASE("a block's local that is returned lasts until it has been") {
  const Program program = compile(R"(struct pair { int a, b; } *seen;
    static struct pair make(int n) {
      if (n > 1) { struct pair made = {n, 1}; seen = &made; return made; }
      return (struct pair){2, 3};
    }
    int f(int n) { return make(n).a; })");
  CHECK(result_of(program, {"n=7"}) == R"({"result": 7})");
  CHECK(result_of(program, {"n=0"}) == R"({"result": 2})");
}

TEST_CASE("an array of variable length is freed at each turn, and what alloca gives is not") {
  const Program program = compile(R"(int f(int n) {
      int size = 1 << 20, *kept;
      for (int k = 0; k < 99; k++) { char big[size]; big[k] = 1; if (k % 2) continue; n += big[k]; }
      { int x = n, *volatile p = &x; kept = __builtin_alloca(4); *kept = *p; }
      return *kept;
    })");
  CHECK(result_of(program, {"n=1"}) == R"({"result": 51})");
}

TEST_CASE("a block costs nothing unless an address may outlast it") {
  const auto code_of = [](const char* outside, const char* inside) {
    return assembly_of_text(fmt::format(R"(static int *add(int *to, int n) {{ *to += n; return to; }}
      int f(const unsigned char a[8]) {{
        {} int i;
        for (i = 0; i < 8; i++) {{
          {} t[0] = 0;
          int *p = add(t, a[i]);
          if (*p == 1) continue;
          if (*p == 2) break;
          if (*p == 3) return a[7 - i];
        }}
        return i;
      }})",
                                        outside, inside));
  };
  const std::string within = code_of("", "int t[2];"), without = code_of("int t[2];", "");
  CHECK(within.find("alloca") == std::string::npos);
  CHECK(vm::testing::Trial(within).cost().total.blind_rotations ==
        vm::testing::Trial(without).cost().total.blind_rotations);
}

constexpr const char* kKeepsLocal = R"(static unsigned char *kept;
  static void keep(unsigned char *p) { kept = p; }
  unsigned char f(unsigned char n) {
    unsigned char sum = 0;
    for (unsigned char k = 0; k < 2; k++) {
      unsigned char x = n + k;
      keep(&x);
      sum += *kept;
    }
    return n == 10 ? *kept : sum;
  })";

TEST_CASE("a sealed program ends its blocks' locals too") {
  const Program program = compile(kKeepsLocal);
  std::vector<Outcome> outcomes;
  for (const char* input : {"n=3", "n=10"})
    machine().simulate_sealed(program, values_of({input}),
                              [&](const Outcome& one) { outcomes.push_back(one); });
  CHECK(to_string(outcomes.at(0), Format::Text) == "result = 7\n");
  CHECK(outcomes.at(1).fault.value().line == 10);
}

TEST_CASE("a sealed C program runs encrypted" * doctest::test_suite("full")) {
  const Program program = compile(R"(unsigned char f(const unsigned char a[3], unsigned char n) {
      unsigned char sum = 0;
      for (unsigned char k = 0; k < n; k++) sum += a[k];
      return sum;
    })");
  const SealedProgram sealed = machine().seal(program, keys().secret_key);
  for (const char* count : {"n=2", "n=4"}) {
    const Values values = values_of({"a=5,6,7", count});
    const Cycles cycles{machine().simulate_sealed(program, values, [](const Outcome&) {}).cycles};
    Destination result;
    machine().run(sealed, cycles, keys().server_key, {encrypted(sealed.interface(), values)}, {}, result);
    machine().decrypt(keys().secret_key, result.ciphertext(), [&](const Outcome& outcome) {
      CHECK((outcome.fault ? std::to_string(outcome.fault->line) : to_string(outcome, Format::Text)) ==
            (count == std::string("n=2") ? "result = 11\n" : "3"));
    });
  }
}

TEST_CASE("the debugger prints a local that is a new object at each turn") {
  std::ostringstream out;
  Debugger debugger(compile(kKeepsLocal), values_of({"n=3"}), out);
  for (const char* command : {"break 8", "run", "continue", "print x"}) debugger.execute(command);
  check_has(out.str(), "x = 4 (secret)");
}

}  // namespace
}  // namespace lutra::test
